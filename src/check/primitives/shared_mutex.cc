// pthread_rwlock, and so std::shared_mutex. As in glibc, a waiting writer holds readers back only if the lock was
// made to prefer writers.
#include <pthread.h>

#include <algorithm>
#include <cerrno>

#include "src/check/primitives/primitives.h"
#include "src/check/real.h"

namespace tpe::checking {
namespace {

enum class Mode { read, write };

constexpr Action locks_to_read{"locks @ to read", "waits to read under @", "shared mutex"};
constexpr Action locks_to_write{"locks @ to write", "waits to write under @", "shared mutex"};
constexpr Action queues{"asks to write under @", "", "shared mutex"};
constexpr Action fails_to_lock_shared_mutex{"fails to lock @", "", "shared mutex"};
constexpr Action unlocks_shared_mutex{"unlocks @", "", "shared mutex"};

bool prefers_writers(const pthread_rwlock_t* lock) {
  return lock->__data.__flags == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP;
}

// glibc counts readers above the three low bits.
bool is_really_held(const pthread_rwlock_t* lock) {
  return lock->__data.__cur_writer != 0 || (lock->__data.__readers >> 3) != 0;
}

bool is_writer(const Call& call, const Object& lock) {
  return !lock.is_shareable && lock.holders.front() == &call.thread();
}

// `waiters` holds the writers that are preferred.
void admit_readers_or_not(Object& lock) { lock.admits_readers = lock.is_shareable && lock.waiters.empty(); }

// Readers can tell whether such a writer has begun to wait, so that is a step of its own.
void wait_ahead_of_readers(Call& call, Object& lock, engine::Time deadline) {
  call.step(queues, &lock, Call::Kind::lock);
  if (lock.is_available) return call.retell(locks_to_write);
  lock.waiters.push_back(&call.thread());
  admit_readers_or_not(lock);
  call.change(lock);
  call.step(locks_to_write, &lock, Call::Kind::change, {.until_set = &lock.is_available, .deadline = deadline});
  std::erase(lock.waiters, &call.thread());
  admit_readers_or_not(lock);
  call.change(lock);
}

void take(Call& call, const pthread_rwlock_t* address, Object& lock, Mode mode) {
  Thread& self = call.thread();
  self.acquire(lock.released);
  if (mode == Mode::write) self.acquire(lock.released_by_readers);
  call.touch(address, 1, Touch::atomic_read);
  call.write(lock);
  lock.holders.push_back(&self);
  lock.is_available = false;
  lock.is_shareable = mode == Mode::read;
  admit_readers_or_not(lock);
  ++self.loop.locks_held;
}

int lock(Call& call, pthread_rwlock_t* address, Mode mode, Patience patience) {
  call.refuse_unseen_lock();
  call.touch(address, 1, Touch::atomic_read);
  if (is_really_held(address) && !Call::run().owns(address_of(address))) {
    call.refuse("a shared mutex is held by a thread outside the body");
  }
  Object& lock = Call::run().object_at(address);
  // A std::shared_mutex may drop the error, and C++ forbids the call, so there it is left to be a deadlock.
  if (is_writer(call, lock) && patience.error != EBUSY && !call.is_from_standard_library()) return EDEADLK;
  const bool& is_open = mode == Mode::read ? lock.admits_readers : lock.is_available;
  if (mode == Mode::write && prefers_writers(address) && patience.error != EBUSY) {
    wait_ahead_of_readers(call, lock, patience.deadline);
  } else {
    call.step(mode == Mode::read ? locks_to_read : locks_to_write, &lock, Call::Kind::lock,
              {.until_set = &is_open, .deadline = patience.deadline});
  }
  if (is_open && !(patience.error == EBUSY && Call::run().fails_spuriously(call.thread()))) {
    take(call, address, lock, mode);
    return 0;
  }
  call.retell(fails_to_lock_shared_mutex);
  call.read(lock);
  return patience.error;
}

int lock_by(Call& call, pthread_rwlock_t* address, Mode mode, clockid_t clock, const timespec* moment) {
  return is_valid_deadline(clock, moment) ? lock(call, address, mode, Patience::until(clock, moment)) : EINVAL;
}

int unlock(Call& call, pthread_rwlock_t* address) {
  Object& lock = Call::run().object_at(address);
  Thread& self = call.thread();
  if (std::ranges::count(lock.holders, &self) == 0) {
    call.fail(check::Failure::expectation, "a thread lets go of a shared mutex that it does not hold", "does that");
  }
  const Call::Kind kind = kind_of_unlock(call);
  call.step(unlocks_shared_mutex, &lock, kind);
  call.touch(address, 1, Touch::atomic_read);
  self.release(lock.is_shareable ? lock.released_by_readers : lock.released);
  lock.holders.erase(std::ranges::find(lock.holders, &self));
  lock.is_available = lock.holders.empty();
  lock.is_shareable = true;
  admit_readers_or_not(lock);
  --self.loop.locks_held;
  note_unlock(call, lock, kind);
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved names
#define TPE_LOCKS(rw, mode)                                                                                         \
  int pthread_rwlock_##rw##lock(pthread_rwlock_t* address) noexcept {                                               \
    Call call;                                                                                                      \
    if (!call) return TPE_REAL(pthread_rwlock_##rw##lock)(address);                                                 \
    return lock(call, address, mode, {});                                                                           \
  }                                                                                                                 \
  int pthread_rwlock_try##rw##lock(pthread_rwlock_t* address) noexcept {                                            \
    Call call;                                                                                                      \
    if (!call) return TPE_REAL(pthread_rwlock_try##rw##lock)(address);                                              \
    return lock(call, address, mode, only_tries);                                                                   \
  }                                                                                                                 \
  int pthread_rwlock_timed##rw##lock(pthread_rwlock_t* address, const timespec* moment) noexcept {                  \
    Call call;                                                                                                      \
    if (!call) return TPE_REAL(pthread_rwlock_timed##rw##lock)(address, moment);                                    \
    return lock_by(call, address, mode, CLOCK_REALTIME, moment);                                                    \
  }                                                                                                                 \
  int pthread_rwlock_clock##rw##lock(pthread_rwlock_t* address, clockid_t clock, const timespec* moment) noexcept { \
    Call call;                                                                                                      \
    if (!call) return TPE_REAL(pthread_rwlock_clock##rw##lock)(address, clock, moment);                             \
    return lock_by(call, address, mode, clock, moment);                                                             \
  }

extern "C" {

int pthread_rwlock_init(pthread_rwlock_t* address, const pthread_rwlockattr_t* attributes) noexcept {
  Call call;
  if (call) initialise(call, address);
  return TPE_REAL(pthread_rwlock_init)(address, attributes);
}

int pthread_rwlock_destroy(pthread_rwlock_t* address) noexcept {
  Call call;
  if (call) call.touch(address, 1, Touch::destroy);
  return TPE_REAL(pthread_rwlock_destroy)(address);
}

TPE_LOCKS(rd, Mode::read)
TPE_LOCKS(wr, Mode::write)

int pthread_rwlock_unlock(pthread_rwlock_t* address) noexcept {
  Call call;
  return call ? unlock(call, address) : TPE_REAL(pthread_rwlock_unlock)(address);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace tpe::checking
