// pthread_cond, and so both of the standard condition variables. notify_one wakes each waiter in some run.
#include <pthread.h>

#include <cerrno>

#include "src/check/primitives/primitives.h"
#include "src/check/real.h"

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

// glibc keeps these three in one word.
clockid_t clock_of(const pthread_cond_t* condition) {
  return (condition->__data.__wrefs & 2) != 0 ? CLOCK_MONOTONIC : CLOCK_REALTIME;
}
bool is_destroyed(const pthread_cond_t* condition) { return (condition->__data.__wrefs & 4) != 0; }
bool has_real_waiters(const pthread_cond_t* condition) { return (condition->__data.__wrefs >> 3) != 0; }

void require_usable(Call& call, const pthread_cond_t* condition) {
  call.touch(condition, 1, Touch::atomic_read);
  if (!is_destroyed(condition)) return;
  call.fail(check::Failure::use_after_free, "a condition variable is used after it was destroyed", "uses it");
}

// Returns 0 or ETIMEDOUT. If it has been woken, `mutex_to_retake` is free.
int sleep_on(Call& call, Object& condition, Object* mutex_to_retake, engine::Time deadline) {
  Thread& self = call.thread();
  self.is_woken = false;
  self.mutex_to_retake = mutex_to_retake;
  call.step(waits, &condition, Kind::change, {.until_set = &self.is_woken, .is_park = true, .deadline = deadline});
  if (self.is_woken) {
    call.read(condition);
    return 0;
  }
  const bool has_timed_out = deadline <= Call::now();
  if (has_timed_out) call.retell(times_out);
  std::erase(condition.waiters, &self);
  call.write(condition);
  return has_timed_out ? ETIMEDOUT : 0;
}

int wait(Call& call, pthread_cond_t* address, pthread_mutex_t* mutex_address, clockid_t clock, const timespec* moment) {
  if (!is_valid_deadline(clock, moment)) return EINVAL;
  if (const int error = error_unless_holder(call, mutex_address)) return error;
  const engine::Time deadline = deadline_at(clock, moment);
  Object& condition = Call::run().object_at(address);
  Object& mutex = Call::run().object_at(mutex_address);
  call.step(begins_to_wait, &condition, Kind::change);
  require_usable(call, address);
  condition.waiters.push_back(&call.thread());
  call.write(condition);
  if (mutex.count > 1) return sleep_on(call, condition, nullptr, deadline);  // glibc unlocks a recursive one only once
  release_mutex(call, mutex);
  call.change(mutex);

  const int result = sleep_on(call, condition, &mutex, deadline);
  if (!call.thread().is_woken) call.step(locks_mutex, &mutex, Kind::change, {.until_set = &mutex.is_available});
  take_mutex(call, mutex);
  const int error = finish_locking(call, mutex_address);
  return error != 0 ? error : result;
}

// A waiter that woke while the mutex was held could only wait again, so it is left to wait for the mutex. Only
// the mutex orders it after the notifier.
void wake(Call& call, Object& condition, std::size_t position) {
  Thread& waiter = *condition.waiters[position];
  condition.waiters.erase(condition.waiters.begin() + static_cast<std::ptrdiff_t>(position));
  waiter.is_woken = true;
  if (waiter.mutex_to_retake == nullptr) return;
  call.contend_for(*waiter.mutex_to_retake);
  waiter.next_object = waiter.mutex_to_retake;
  waiter.next.action = &locks_mutex;
  waiter.next.object = waiter.mutex_to_retake->address;
  Call::run().simulation().change_wait(waiter.index, {.until_set = &waiter.mutex_to_retake->is_available});
}

enum class Whom { one, all };

int notify(Call& call, pthread_cond_t* address, Whom whom) {
  Object& condition = Call::run().object_at(address);
  call.step(notifies, &condition, condition.waiters.empty() ? Kind::look : Kind::change);
  require_usable(call, address);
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

int pthread_cond_init(pthread_cond_t* condition, const pthread_condattr_t* attributes) noexcept {
  Call call;
  if (call) initialise(call, condition);
  return TPE_REAL_CONDITION(pthread_cond_init)(condition, attributes);
}

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  Call call;
  return call ? wait(call, condition, mutex, CLOCK_REALTIME, nullptr)
              : TPE_REAL_CONDITION(pthread_cond_wait)(condition, mutex);
}

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* moment) {
  Call call;
  if (!call) return TPE_REAL_CONDITION(pthread_cond_timedwait)(condition, mutex, moment);
  return wait(call, condition, mutex, clock_of(condition), moment);
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock, const timespec* moment) {
  Call call;
  if (!call) return TPE_REAL(pthread_cond_clockwait)(condition, mutex, clock, moment);
  return wait(call, condition, mutex, clock, moment);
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
  // The next run needs a static as it was.
  return Call::run().owns(address_of(address)) ? TPE_REAL_CONDITION(pthread_cond_destroy)(address) : 0;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace tpe::checking
