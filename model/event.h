// The model's input: the effects that an executor commits, in the order it commits them. Reads, lost swaps, locks and
// wake-ups leave no event.
#pragma once

#include <cstdint>
#include <optional>

#include "model/named_enum.h"

namespace tpe::model {

using Id = std::uint64_t;  // of a thread, a worker or a task
inline constexpr Id no_task = 0;

#define TPE_RUN_STATES(each) each(running) each(shutdown) each(stop) each(tidying) each(terminated)
TPE_NAMED_ENUM(RunState, state_names, TPE_RUN_STATES)

#define TPE_REASONS(each) each(saturated) each(shut_down) each(no_thread)
TPE_NAMED_ENUM(Reason, reason_names, TPE_REASONS)

// `execute` is one attempt to have a task accepted, without the rejection policy. `add_helper` adds a worker with no
// first task. `await_room` is a policy's wait, around its attempts.
// clang-format off
#define TPE_OPERATIONS(each) \
  each(execute)              \
  each(shutdown)             \
  each(shutdown_now)         \
  each(add_helper)           \
  each(await_room)           \
  each(await_idle)           \
  each(await_termination)    \
  each(close)
// clang-format on
TPE_NAMED_ENUM(Operation, operation_names, TPE_OPERATIONS)

struct Sizes {
  int core = 0;
  int maximum = 1;
  bool core_times_out = false;

  [[nodiscard]] int kept_when_idle() const { return core_times_out ? 0 : core; }
  bool operator==(const Sizes&) const = default;
};

// Where a task is, according to the events.
enum class Fate { unsubmitted, queued, running, ran, rejected, drained, dropped };

// What an event changes that another thread could see.
enum class Changes { ctl, queue, a_worker, other };

// The members of Event that a kind uses. Some carry a remark.
namespace member {
enum : std::uint16_t {
  none = 0,
  thread = 1U << 0,
  operation = 1U << 1,  // for execute, with task and priority; for a wait's return, with result
  worker = 1U << 2,
  acts = 1U << 3,  // the worker itself does this
  ends = 1U << 4,  // the worker is then gone
  task = 1U << 5,
  first_task = 1U << 6,  // task, if there is one
  reason = 1U << 7,
  had_no_thread = 1U << 8,
  is_interrupted = 1U << 9,
  threw = 1U << 10,
  capacity = 1U << 11,
  sizes = 1U << 12,
  state = 1U << 13,  // with drains
};
}  // namespace member

// The one table of events, from which traces, lanes and reports take what they know of each. A fate is that of the
// event's task, or else of its worker's.
// clang-format off
#define TPE_KINDS(each)                                                                                         \
  each(call,         thread | operation,                     other,    {})                                      \
  each(return_,      thread | operation,                     other,    {})                                      \
  each(reject,       thread | task | reason,                 other,    rejected)                                \
  each(reserve,      thread | worker | first_task,           ctl,      {})       /* the count rises */          \
  each(register_,    worker,                                 a_worker, queued)                                  \
  each(roll_back,    thread | worker | ends | had_no_thread, ctl,      {})       /* the count falls */          \
  each(enqueue,      thread | task,                          queue,    queued)                                  \
  each(hand_off,     thread | worker | task,                 queue,    queued)   /* with no queue between */    \
  each(dequeue,      worker | acts | task,                   queue,    {})                                      \
  each(withdraw,     thread | task,                          queue,    {})       /* by its own execute */       \
  each(drain,        task,                                   queue,    drained)  /* by shutdown_now */          \
  each(drop,         task,                                   queue,    dropped)  /* by anyone else */           \
  each(start,        worker | acts | task | is_interrupted,  a_worker, running)                                 \
  each(interrupt,    worker,                                 a_worker, {})       /* by the pool */              \
  each(finish,       worker | acts | threw,                  other,    ran)      /* a hook may throw too */     \
  each(time_out,     worker | acts,                          other,    {})                                      \
  each(retire,       worker | acts,                          ctl,      {})       /* the count falls */          \
  each(deregister,   worker | acts | ends,                   a_worker, {})                                      \
  each(give_back,    worker,                                 other,    {})       /* its thread never came */    \
  each(admit,        thread | task,                          other,    {})       /* it counts as unfinished */  \
  each(discharge,    task,                                   other,    {})       /* it no longer does */        \
  each(retain,       none,                                   other,    {})       /* it stays in the demand */   \
  each(relieve,      none,                                   other,    {})       /* it no longer does */        \
  each(expire,       worker | acts,                          other,    dropped)  /* its task waited too long */ \
  each(set_capacity, capacity,                               other,    {})                                      \
  each(reconfigure,  sizes,                                  other,    {})                                      \
  each(advance,      state,                                  ctl,      {})       /* to shutdown or stop */      \
  each(tidy,         none,                                   ctl,      {})                                      \
  each(terminate,    none,                                   ctl,      {})
// clang-format on
TPE_NAMED_ENUM(Kind, kind_names, TPE_KINDS)

struct Shape {
  unsigned members = member::none;
  Changes changes = Changes::other;
  std::optional<Fate> fate;
};

inline constexpr std::array shapes = [] {
  using namespace member;
  using enum Fate;
#define TPE_SHAPE(name, members, changes, fate) Shape{members, Changes::changes, fate},
  return std::array{TPE_KINDS(TPE_SHAPE)};
}();

struct Event {
  Kind kind = Kind::call;
  Id thread = 0;
  Id worker = 0;
  Id task = no_task;
  Operation operation = Operation::execute;
  int priority = 0;
  bool is_from_own_task = false;  // of a call
  bool result = false;
  bool had_no_thread = false;
  bool is_interrupted = false;
  bool threw = false;
  bool drains = false;
  bool gives_way = false;  // a strand's next turn, which counts as coming from outside
  Reason reason = Reason::saturated;
  RunState state = RunState::running;
  Sizes sizes{};
  int capacity = 0;

  [[nodiscard]] const Shape& shape() const { return shapes.at(static_cast<std::size_t>(kind)); }
  [[nodiscard]] bool has(unsigned member) const { return (shape().members & member) != 0; }
};

}  // namespace tpe::model
