// pthread_cond, and so both of the standard condition variables. notify_one wakes each waiter in some run.
#include <pthread.h>

#include <cerrno>

#include "src/check/runtime/primitives/primitives.h"
#include "src/check/runtime/real.h"

namespace tpe::checking {
namespace {

using Kind = Call::Kind;

constexpr Action begins_to_wait{"", "", "condition"};
constexpr Action waits{"wakes", "waits on @", "condition"};
constexpr Action times_out{"times out", "", "condition"};
constexpr Action notifies{"notifies @", "", "condition"};
constexpr Action notifies_one{"notifies @, which wakes thread #", "", "condition"};
constexpr Action notifies_main{"notifies @, which wakes main", "", "condition"};
constexpr Action notifies_nobody{"notifies @, but nobody waits", "", "condition"};

// glibc keeps both of these in one word.
clockid_t clock_of(const pthread_cond_t* condition) {
  return (condition->__data.__wrefs & 2) != 0 ? CLOCK_MONOTONIC : CLOCK_REALTIME;
}
bool has_real_waiters(const pthread_cond_t* condition) { return (condition->__data.__wrefs >> 3) != 0; }

int wait(Call& call, pthread_cond_t* address, pthread_mutex_t* mutex_address, sim::Time deadline) {
  Thread& self = call.thread();
  Object& condition = Call::run().object_at(address);
  Object& mutex = Call::run().object_at(mutex_address);
  require_holder(call, mutex);
  call.step(begins_to_wait, &condition, Kind::change);
  call.touch(address, 1, Touch::atomic_read);
  condition.waiters.push_back(&self);
  call.write(condition);
  release_mutex(call, mutex);
  call.change(mutex);

  self.is_woken = false;
  self.mutex_to_retake = &mutex;
  call.step(waits, &condition, Kind::change, {.until_set = &self.is_woken, .is_park = true, .deadline = deadline});
  if (self.is_woken) {
    call.read(condition);
    take_mutex(call, mutex);
    return 0;
  }
  const bool has_timed_out = deadline <= Call::now();
  if (has_timed_out) call.retell(times_out);
  std::erase(condition.waiters, &self);
  call.write(condition);
  call.step(locks_mutex, &mutex, Kind::change, {.until_set = &mutex.is_available});
  take_mutex(call, mutex);
  return has_timed_out ? ETIMEDOUT : 0;
}

// A waiter that woke while the mutex was held could only wait again, so it is left to wait for the mutex.
void wake(Call& call, Object& condition, std::size_t position) {
  Thread& waiter = *condition.waiters[position];
  condition.waiters.erase(condition.waiters.begin() + static_cast<std::ptrdiff_t>(position));
  call.thread().release(waiter.clock);
  waiter.is_woken = true;
  waiter.next_object = waiter.mutex_to_retake;
  waiter.next.action = &locks_mutex;
  waiter.next.object = waiter.mutex_to_retake->address;
  waiter.wait = {.until_set = &waiter.mutex_to_retake->is_available};
  Call::run().simulation().change_wait(waiter.index, waiter.wait);
}

enum class Whom { one, all };

int notify(Call& call, pthread_cond_t* address, Whom whom) {
  Object& condition = Call::run().object_at(address);
  call.step(notifies, &condition, condition.waiters.empty() ? Kind::look : Kind::change);
  call.touch(address, 1, Touch::atomic_read);
  if (!Call::run().owns(condition.address) && has_real_waiters(address)) {
    call.refuse("the body notifies a thread that was started outside it", "Start every thread inside the body.");
  }
  if (condition.waiters.empty()) {
    call.retell(notifies_nobody);
    call.read(condition);
    return 0;
  }
  if (whom == Whom::one) {
    const std::size_t position = Call::run().simulation().pick(condition.waiters.size());
    const int woken = condition.waiters[position]->index;
    call.retell(woken == 0 ? notifies_main : notifies_one, woken);
    wake(call, condition, position);
  }
  while (whom == Whom::all && !condition.waiters.empty()) wake(call, condition, 0);
  call.change(condition);
  return 0;
}

}  // namespace

// Without the version, the look-up may find the functions of 2002, which take another structure.
#define TPE_REAL_CONDITION(function) TPE_REAL_NAMED(function, #function, "GLIBC_2.3.2")

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved names
extern "C" {

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  Call call;
  return call ? wait(call, condition, mutex, sim::never) : TPE_REAL_CONDITION(pthread_cond_wait)(condition, mutex);
}

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* moment) {
  Call call;
  if (!call) return TPE_REAL_CONDITION(pthread_cond_timedwait)(condition, mutex, moment);
  return wait(call, condition, mutex, deadline_at(clock_of(condition), moment));
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock, const timespec* moment) {
  Call call;
  if (!call) return TPE_REAL(pthread_cond_clockwait)(condition, mutex, clock, moment);
  return wait(call, condition, mutex, deadline_at(clock, moment));
}

int pthread_cond_signal(pthread_cond_t* condition) noexcept {
  Call call;
  return call ? notify(call, condition, Whom::one) : TPE_REAL_CONDITION(pthread_cond_signal)(condition);
}

int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
  Call call;
  return call ? notify(call, condition, Whom::all) : TPE_REAL_CONDITION(pthread_cond_broadcast)(condition);
}

int pthread_cond_destroy(pthread_cond_t* address) noexcept {
  Call call;
  if (!call) return TPE_REAL_CONDITION(pthread_cond_destroy)(address);
  if (!Call::run().object_at(address).waiters.empty()) {
    call.fail(check::Failure::use_after_free, "a condition variable is destroyed while a thread waits on it",
              "destroys it");
  }
  call.touch(address, 1, Touch::destroy);
  return 0;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace tpe::checking
