// Every kind of pthread mutex, and so std::mutex and its recursive and timed kin; and pthread spin locks.
#include <pthread.h>

#include <cerrno>

#include "src/check/runtime/primitives/primitives.h"
#include "src/check/runtime/real.h"

namespace tpe::checking {
namespace {

using Kind = Call::Kind;

constexpr Action unlocks{"unlocks @", "", "mutex"};
constexpr Action fails_to_lock{"fails to lock @", "", "mutex"};

int type_of(const pthread_mutex_t* mutex) { return mutex->__data.__kind & 3; }

bool is_holder(const Call& call, const Object& mutex) {
  return !mutex.holders.empty() && mutex.holders.front() == &call.thread();
}

// A deadline of 0 has always passed, which makes this a try_lock.
int lock(Call& call, const volatile void* address, int type, sim::Time deadline) {
  call.refuse_unless_caller_is_instrumented();
  Object& mutex = Call::run().object_at(address);
  if (is_holder(call, mutex) && type == PTHREAD_MUTEX_RECURSIVE) {
    ++mutex.count;
    return 0;
  }
  if (is_holder(call, mutex) && type == PTHREAD_MUTEX_ERRORCHECK && deadline != 0) return EDEADLK;
  call.touch(address, 1, Touch::atomic_read);
  call.step(locks_mutex, &mutex, Kind::lock, {.until_set = &mutex.is_available, .deadline = deadline});
  if (mutex.is_available) {
    take_mutex(call, mutex);
    return 0;
  }
  call.retell(fails_to_lock);
  call.read(mutex);
  return deadline == 0 ? EBUSY : ETIMEDOUT;
}

int lock(Call& call, pthread_mutex_t* mutex, sim::Time deadline) {
  if (mutex->__data.__owner != 0 && !Call::run().owns(address_of(mutex))) {
    call.refuse("a mutex is held by a thread outside the body");
  }
  return lock(call, mutex, type_of(mutex), deadline);
}

int unlock(Call& call, const volatile void* address, int type) {
  Object& mutex = Call::run().object_at(address);
  if (!is_holder(call, mutex) && type == PTHREAD_MUTEX_ERRORCHECK) return EPERM;
  require_holder(call, mutex);
  if (mutex.count > 1) {
    --mutex.count;
    return 0;
  }
  const Kind kind = kind_of_unlock(call);
  call.step(unlocks, &mutex, kind);
  release_mutex(call, mutex);
  note_unlock(call, mutex, kind);
  return 0;
}

// NOLINTNEXTLINE(performance-no-int-to-ptr)
const void* memory_of(const Object& mutex) { return reinterpret_cast<const void*>(mutex.address); }

}  // namespace

void take_mutex(Call& call, Object& mutex) {
  call.thread().acquire(mutex.released);
  call.touch(memory_of(mutex), 1, Touch::atomic_read);
  call.write(mutex);
  mutex.is_available = false;
  mutex.holders.assign(1, &call.thread());
  mutex.count = 1;
  ++call.thread().loop.locks_held;
}

void release_mutex(Call& call, Object& mutex) {
  call.touch(memory_of(mutex), 1, Touch::atomic_read);
  call.thread().release(mutex.released);
  mutex.is_available = true;
  mutex.holders.clear();
  --call.thread().loop.locks_held;
}

void require_holder(Call& call, const Object& mutex) {
  if (is_holder(call, mutex)) return;
  call.touch(memory_of(mutex), 1, Touch::atomic_read);
  call.fail(check::Failure::expectation, "a thread lets go of a mutex that it does not hold", "does that");
}

Kind kind_of_unlock(Call& call) { return call.thread().loop.has_written ? Kind::change : Kind::look; }

// Two threads that poll under one lock must not each take the other's rounds for news.
void note_unlock(Call& call, Object& lock, Kind kind) {
  LoopWatch& loop = call.thread().loop;
  if (kind == Kind::change) {
    loop.has_written = false;
    return call.change(lock);
  }
  loop.is_first_round(call.site(), lock.address) ? call.change_for_others(lock) : call.write(lock);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved names
extern "C" {

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  Call call;
  return call ? lock(call, mutex, sim::never) : TPE_REAL(pthread_mutex_lock)(mutex);
}

int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
  Call call;
  return call ? lock(call, mutex, 0) : TPE_REAL(pthread_mutex_trylock)(mutex);
}

int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* moment) noexcept {
  Call call;
  if (!call) return TPE_REAL(pthread_mutex_timedlock)(mutex, moment);
  return lock(call, mutex, deadline_at(CLOCK_REALTIME, moment)) == 0 ? 0 : ETIMEDOUT;
}

int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock, const timespec* moment) noexcept {
  Call call;
  if (!call) return TPE_REAL(pthread_mutex_clocklock)(mutex, clock, moment);
  return lock(call, mutex, deadline_at(clock, moment)) == 0 ? 0 : ETIMEDOUT;
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  Call call;
  return call ? unlock(call, mutex, type_of(mutex)) : TPE_REAL(pthread_mutex_unlock)(mutex);
}

int pthread_mutex_destroy(pthread_mutex_t* mutex) noexcept {
  Call call;
  if (!call) return TPE_REAL(pthread_mutex_destroy)(mutex);
  call.touch(mutex, 1, Touch::destroy);
  return Call::run().object_at(mutex).is_available ? 0 : EBUSY;
}

int pthread_spin_lock(pthread_spinlock_t* spin) noexcept {
  Call call;
  return call ? lock(call, spin, PTHREAD_MUTEX_NORMAL, sim::never) : TPE_REAL(pthread_spin_lock)(spin);
}

int pthread_spin_trylock(pthread_spinlock_t* spin) noexcept {
  Call call;
  return call ? lock(call, spin, PTHREAD_MUTEX_NORMAL, 0) : TPE_REAL(pthread_spin_trylock)(spin);
}

int pthread_spin_unlock(pthread_spinlock_t* spin) noexcept {
  Call call;
  return call ? unlock(call, spin, PTHREAD_MUTEX_NORMAL) : TPE_REAL(pthread_spin_unlock)(spin);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace tpe::checking
