// tpe's own locks, parks and events: the other side of tpe/detail/platform/native_checker.h.
#include <chrono>

#include "src/check/primitives/primitives.h"
#include "tpe/detail/platform/native_checker.h"
#include "tpe/this_task.h"

namespace TPE_NAMESPACE::detail::platform::checker {
namespace {

using checking::Action;
using checking::Call;
using checking::Object;
using checking::Touch;

constexpr Action starts_task{"starts a task"};
constexpr Action parks{"wakes", "is parked", "parker"};
constexpr Action unparks{"unparks @", "", "parker"};

bool (*programs_is_interrupted)() = nullptr;

bool takes_over(const Call& call) { return call && !Call::run().limits().inside_tpe_locks; }

// Like the mutex in the real one.
void synchronise(Call& call, Object& parker, const bool& permit) {
  call.thread().acquire(parker.released);
  call.touch(&permit, 1, Touch::atomic_write);
  call.thread().release(parker.released);
  call.change(parker);
}

}  // namespace

bool lock(void* address) noexcept {
  Call call;
  if (!takes_over(call)) return false;
  Object& mutex = Call::run().object_at(address);
  call.touch(address, 1, Touch::atomic_read);
  call.step(checking::locks_mutex, &mutex, Call::Kind::change, {.until_set = &mutex.is_available});
  checking::take_mutex(call, mutex);
  ++call.thread().tpe_locks;
  return true;
}

// No scheduling point, so that what is reported after it comes in one step with what was done under the lock. Nothing
// tries one of these locks, so nothing can tell.
bool unlock(void* address) noexcept {
  Call call;
  if (!takes_over(call)) return false;
  Object& mutex = Call::run().object_at(address);
  checking::release_mutex(call, mutex);
  call.change(mutex);
  --call.thread().tpe_locks;
  return true;
}

bool park(bool& permit, std::chrono::steady_clock::time_point deadline, const ThreadLocals& locals) noexcept {
  Call call;
  if (!takes_over(call)) return false;
  const std::int64_t nanoseconds = std::chrono::nanoseconds(deadline.time_since_epoch()).count();
  const timespec moment{nanoseconds / std::nano::den, nanoseconds % std::nano::den};
  Object& parker = Call::run().object_at(&permit);
  call.thread().tpe_locals = &locals;
  call.thread().is_parked = true;
  call.step(parks, &parker, Call::Kind::change,
            {.until_set = &permit, .is_park = true, .deadline = checking::deadline_at(CLOCK_MONOTONIC, &moment)});
  call.thread().is_parked = false;
  synchronise(call, parker, permit);
  permit = false;
  return true;
}

bool unpark(bool& permit) noexcept {
  Call call;
  if (!takes_over(call)) return false;
  Object& parker = Call::run().object_at(&permit);
  call.step(unparks, &parker, Call::Kind::change);
  synchronise(call, parker, permit);
  permit = true;
  return true;
}

// A spin only reads, and its caller looks again, so it is no different from being preempted.
bool skips_spins() noexcept { return takes_over(Call()); }

bool take_number(std::uint64_t& number) noexcept {
  const Call call;
  if (call) number = Call::run().simulation().unique_number();
  return static_cast<bool>(call);
}

bool is_running() noexcept { return checking::current != nullptr; }

Indivisible::Indivisible() noexcept {
  if (is_running()) ++checking::current->indivisible_scopes;
}

Indivisible::~Indivisible() {
  if (is_running()) --checking::current->indivisible_scopes;
}

void report(const event::Any& event, const ThreadLocals& locals, bool (*is_interrupted)()) noexcept {
  Call call;
  if (!takes_over(call) || Call::run().is_redundant()) return;
  if (std::holds_alternative<event::Start>(event)) call.tell(starts_task);
  programs_is_interrupted = is_interrupted;
  call.thread().tpe_locals = &locals;
  if (const auto finding = Call::run().pools.judge(event, call.thread())) {
    call.fail(finding->failure, finding->headline, "does that", finding->advice);
  }
}

}  // namespace TPE_NAMESPACE::detail::platform::checker

// For the judge of pools, and hidden from the program.
namespace TPE_NAMESPACE::this_task {
bool is_interrupted() { return detail::platform::checker::programs_is_interrupted(); }
}  // namespace TPE_NAMESPACE::this_task
