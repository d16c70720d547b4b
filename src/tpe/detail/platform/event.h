// What the library tells the checks where an effect commits. On the real platform, reporting compiles to nothing.
// No shared access may come between an effect and its report, or the checks would see the two apart.
#pragma once

#include <cstddef>
#include <cstdint>

// Only the checks need `Any`, and every user would pay for compiling it.
#if defined(TPE_CHECK) || defined(TPE_PLATFORM_HEADER)
#define TPE_REPORTS_EVENTS
#include <variant>
#endif

#include "tpe/detail/platform/namespace.h"

namespace TPE_NAMESPACE {
enum class RunState;
enum class RejectReason;
}  // namespace TPE_NAMESPACE

namespace TPE_NAMESPACE::detail {

class Pool;

using WorkerId = std::uint64_t;
using TaskNumber = std::uint64_t;  // 0: none

enum class Operation { execute, shutdown, shutdown_now, add_helper, await_room, await_idle, await_termination, close };

// What the user asked of a queue. The capacity of a custom one is not known.
struct QueueShape {
  enum class Order { fifo, lifo, priority, custom, stealing };
  Order order;
  std::size_t capacity;
};

// An event that names no pool belongs to that of its worker, or of its task's latest Call.
namespace event {

// clang-format off
struct Create      { const Pool* pool; int core; int maximum; bool core_times_out; QueueShape queue; bool threads_first; };
struct Call        { const Pool* pool; Operation operation; TaskNumber task; int priority; bool is_from_own_task; };
struct Return      { const Pool* pool; Operation operation; bool result; };
struct Reject      { TaskNumber task; RejectReason reason; };
struct Reserve     { const Pool* pool; WorkerId worker; TaskNumber first_task; };
struct Register    { WorkerId worker; };
struct RollBack    { WorkerId worker; bool had_no_thread; };
struct Enqueue     { TaskNumber task; bool gives_way = false; };
struct HandOff     { WorkerId worker; TaskNumber task; };
struct Dequeue     { WorkerId worker; TaskNumber task; };
struct Withdraw    { TaskNumber task; };
struct Drain       { TaskNumber task; };
struct Drop        { TaskNumber task; };
struct Start       { WorkerId worker; TaskNumber task; };
struct Interrupt   { WorkerId worker; };
struct Finish      { WorkerId worker; bool threw; };
struct TimeOut     { WorkerId worker; };
struct Retire      { WorkerId worker; };
struct Deregister  { WorkerId worker; };
struct GiveBack    { WorkerId worker; };
struct Reconfigure { const Pool* pool; int core; int maximum; bool core_times_out; };
struct Advance     { const Pool* pool; RunState state; bool drains; };
struct Tidy        { const Pool* pool; };
struct Terminate   { const Pool* pool; };

// Only with the options for servers.
struct Admit       { TaskNumber task; };
struct Discharge   { TaskNumber task; };
struct Retain      { const Pool* pool; };
struct Relieve     { const Pool* pool; };
struct Expire      { WorkerId worker; };
struct SetCapacity { const Pool* pool; int capacity; };
// clang-format on

#ifdef TPE_REPORTS_EVENTS
using Any = std::variant<Create, Call, Return, Reject, Reserve, Register, RollBack, Enqueue, HandOff, Dequeue, Withdraw,
                         Drain, Drop, Start, Interrupt, Finish, TimeOut, Retire, Deregister, GiveBack, Reconfigure,
                         Advance, Tidy, Terminate, Admit, Discharge, Retain, Relieve, Expire, SetCapacity>;
#endif

}  // namespace event
}  // namespace TPE_NAMESPACE::detail
