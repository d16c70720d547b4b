// Every kind of pthread mutex, and so std::mutex and its recursive and timed kin; and pthread spin locks.
#include <pthread.h>

#include <algorithm>
#include <cerrno>

#include "src/check/primitives/primitives.h"
#include "src/check/real.h"

namespace tpe::checking {
namespace {

using Kind = Call::Kind;

constexpr Action unlocks{"unlocks @", "", "mutex"};
constexpr Action abandons{"ends, and so lets go of @", "", "mutex"};
constexpr Action fails_to_lock{"fails to lock @", "", "mutex"};

using Health = Object::Health;

// glibc keeps a mutex's type in the two low bits of this word, and 16 if it is robust.
int type_of(const pthread_mutex_t* mutex) { return mutex->__data.__kind & 3; }
bool is_robust(const pthread_mutex_t* mutex) { return (mutex->__data.__kind & 16) != 0; }
bool is_destroyed(const pthread_mutex_t* mutex) { return mutex->__data.__kind == -1; }

// NOLINTNEXTLINE(performance-no-int-to-ptr)
const void* mutex_memory_of(const Object& mutex) { return reinterpret_cast<const void*>(mutex.address); }

bool is_holder(const Call& call, const Object& mutex) {
  return !mutex.holders.empty() && mutex.holders.front() == &call.thread();
}

void require_holder(Call& call, const Object& mutex) {
  if (is_holder(call, mutex)) return;
  call.touch(mutex_memory_of(mutex), 1, Touch::atomic_read);
  call.fail(check::Failure::expectation, "a thread lets go of a mutex that it does not hold", "does that");
}

void require_usable(Call& call, const pthread_mutex_t* mutex) {
  call.touch(mutex, 1, Touch::atomic_read);
  if (is_destroyed(mutex))
    call.fail(check::Failure::use_after_free, "a mutex is used after it was destroyed", "uses it");
  if (mutex->__data.__kind >> 10 != 0)  // glibc never sets those bits
    call.fail(check::Failure::expectation, "a mutex is used that was never initialised", "uses it");
  if (mutex->__data.__owner != 0 && !Call::run().owns(address_of(mutex))) {
    call.refuse("a mutex is held by a thread outside the body");
  }
}

int lock(Call& call, Object& mutex, Patience patience) {
  call.refuse_unseen_lock();
  call.step(locks_mutex, &mutex, Kind::lock, {.until_set = &mutex.is_available, .deadline = patience.deadline});
  if (mutex.is_available && !(patience.error == EBUSY && Call::run().fails_spuriously(call.thread()))) {
    take_mutex(call, mutex);
    return 0;
  }
  call.retell(fails_to_lock);
  call.read(mutex);
  return patience.error;
}

int lock(Call& call, pthread_mutex_t* address, Patience patience) {
  require_usable(call, address);
  Object& mutex = Call::run().object_at(address);
  if (is_holder(call, mutex) && type_of(address) == PTHREAD_MUTEX_RECURSIVE) {
    ++mutex.count;
    return 0;
  }
  const bool detects_deadlock = patience.error != EBUSY || is_robust(address);
  if (is_holder(call, mutex) && type_of(address) == PTHREAD_MUTEX_ERRORCHECK && detects_deadlock) return EDEADLK;
  const int error = lock(call, mutex, patience);
  return error != 0 ? error : finish_locking(call, address);
}

// glibc looks at the deadline only if it has to wait.
int lock_by(Call& call, pthread_mutex_t* mutex, clockid_t clock, const timespec* moment) {
  if (!is_valid_deadline(clock, nullptr)) return EINVAL;
  return lock(call, mutex, is_valid_deadline(clock, moment) ? Patience::until(clock, moment) : Patience{0, EINVAL});
}

int lock_spin(Call& call, pthread_spinlock_t* spin, Patience patience) {
  call.touch(spin, 1, Touch::atomic_read);
  return lock(call, Call::run().object_at(spin), patience);
}

int unlock(Call& call, Object& mutex) {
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

}  // namespace

void take_mutex(Call& call, Object& mutex) {
  call.thread().acquire(mutex.released);
  call.touch(mutex_memory_of(mutex), 1, Touch::atomic_read);
  call.write(mutex);
  mutex.is_available = false;
  mutex.holders.assign(1, &call.thread());
  mutex.count = 1;
  mutex.taken_in = Call::run().footprints.latest_of(call.thread().index);
  ++call.thread().loop.locks_held;
}

void release_mutex(Call& call, Object& mutex) {
  call.touch(mutex_memory_of(mutex), 1, Touch::atomic_read);
  call.thread().release(mutex.released);
  mutex.is_available = true;
  mutex.holders.clear();
  mutex.freed_in = Call::run().footprints.latest_of(call.thread().index);
  if (mutex.health == Health::inconsistent) mutex.health = Health::lost;
  --call.thread().loop.locks_held;
}

// A std::recursive_mutex would drop the error, and C++ forbids the call.
int error_unless_holder(Call& call, const pthread_mutex_t* address) {
  const Object& mutex = Call::run().object_at(address);
  if (is_holder(call, mutex)) return 0;
  require_usable(call, address);
  const int type = type_of(address);
  const bool knows_holder = type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK || is_robust(address);
  if (!knows_holder || call.is_from_standard_library()) require_holder(call, mutex);
  return EPERM;
}

int finish_locking(Call& call, pthread_mutex_t* address) {
  if (!is_robust(address)) return 0;
  Object& mutex = Call::run().object_at(address);
  if (mutex.health == Health::lost) {
    release_mutex(call, mutex);
    return ENOTRECOVERABLE;
  }
  std::vector<Object*>& known = call.thread().robust_mutexes;
  if (std::ranges::count(known, &mutex) == 0) known.push_back(&mutex);
  if (mutex.health == Health::sound) return 0;
  mutex.health = Health::inconsistent;
  return EOWNERDEAD;
}

void abandon_robust_mutexes(Call& call) {
  for (Object* const mutex : call.thread().robust_mutexes) {
    if (!is_holder(call, *mutex)) continue;
    call.step(abandons, mutex, Kind::change);
    release_mutex(call, *mutex);
    mutex->health = Health::owner_died;
    call.change(*mutex);
  }
}

Object& initialise(Call& call, const volatile void* address) {
  call.touch(address, 1, Touch::write);
  Object& object = Call::run().object_at(address);
  if (!object.waiters.empty()) {
    call.fail(check::Failure::expectation, "an object is initialised again while a thread waits on it", "does that");
  }
  object.clear_state();
  call.write(object);
  return object;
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

int pthread_mutex_init(pthread_mutex_t* mutex, const pthread_mutexattr_t* attributes) noexcept {
  Call call;
  if (call) initialise(call, mutex);
  return TPE_REAL(pthread_mutex_init)(mutex, attributes);
}

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  Call call;
  return call ? lock(call, mutex, {}) : TPE_REAL(pthread_mutex_lock)(mutex);
}

int pthread_mutex_trylock(pthread_mutex_t* mutex) noexcept {
  Call call;
  return call ? lock(call, mutex, only_tries) : TPE_REAL(pthread_mutex_trylock)(mutex);
}

int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* moment) noexcept {
  Call call;
  return call ? lock_by(call, mutex, CLOCK_REALTIME, moment) : TPE_REAL(pthread_mutex_timedlock)(mutex, moment);
}

int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock, const timespec* moment) noexcept {
  Call call;
  return call ? lock_by(call, mutex, clock, moment) : TPE_REAL(pthread_mutex_clocklock)(mutex, clock, moment);
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  Call call;
  if (!call) return TPE_REAL(pthread_mutex_unlock)(mutex);
  const int error = error_unless_holder(call, mutex);
  return error != 0 ? error : unlock(call, Call::run().object_at(mutex));
}

int pthread_mutex_consistent(pthread_mutex_t* address) noexcept {
  const Call call;
  if (!call) return TPE_REAL(pthread_mutex_consistent)(address);
  Object& mutex = Call::run().object_at(address);
  if (mutex.health != Health::inconsistent) return EINVAL;
  mutex.health = Health::sound;
  return 0;
}

int pthread_mutex_destroy(pthread_mutex_t* mutex) noexcept {
  Call call;
  if (!call) return TPE_REAL(pthread_mutex_destroy)(mutex);
  call.touch(mutex, 1, Touch::destroy);
  if (!is_robust(mutex) && !Call::run().object_at(mutex).is_available) return EBUSY;
  return Call::run().owns(address_of(mutex)) ? TPE_REAL(pthread_mutex_destroy)(mutex)
                                             : 0;  // the next run needs a static
}

int pthread_spin_init(pthread_spinlock_t* spin, int is_shared) noexcept {
  Call call;
  if (call) initialise(call, spin);
  return TPE_REAL(pthread_spin_init)(spin, is_shared);
}

int pthread_spin_lock(pthread_spinlock_t* spin) noexcept {
  Call call;
  return call ? lock_spin(call, spin, {}) : TPE_REAL(pthread_spin_lock)(spin);
}

int pthread_spin_trylock(pthread_spinlock_t* spin) noexcept {
  Call call;
  return call ? lock_spin(call, spin, only_tries) : TPE_REAL(pthread_spin_trylock)(spin);
}

int pthread_spin_unlock(pthread_spinlock_t* spin) noexcept {
  Call call;
  return call ? unlock(call, Call::run().object_at(spin)) : TPE_REAL(pthread_spin_unlock)(spin);
}

int pthread_spin_destroy(pthread_spinlock_t* spin) noexcept {
  Call call;
  if (call) call.touch(spin, 1, Touch::destroy);
  return TPE_REAL(pthread_spin_destroy)(spin);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace tpe::checking
