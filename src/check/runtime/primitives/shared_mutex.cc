// pthread_rwlock, and so std::shared_mutex. As in glibc by default, a waiting writer does not hold readers back.
#include <pthread.h>

#include <algorithm>
#include <cerrno>

#include "src/check/runtime/primitives/primitives.h"
#include "src/check/runtime/real.h"

namespace tpe::checking {
namespace {

enum class Mode { read, write };

constexpr Action locks_to_read{"locks @ to read", "waits to read under @", "shared mutex"};
constexpr Action locks_to_write{"locks @ to write", "waits to write under @", "shared mutex"};
constexpr Action fails_to_lock{"fails to lock @", "", "shared mutex"};
constexpr Action unlocks{"unlocks @", "", "shared mutex"};

// Returns whether it got the lock.
bool lock(Call& call, pthread_rwlock_t* address, Mode mode, sim::Time deadline) {
  call.refuse_unless_caller_is_instrumented();
  Object& lock = Call::run().object_at(address);
  Thread& self = call.thread();
  const bool& is_open = mode == Mode::read ? lock.is_shareable : lock.is_available;
  call.step(mode == Mode::read ? locks_to_read : locks_to_write, &lock, Call::Kind::lock,
            {.until_set = &is_open, .deadline = deadline});
  if (!is_open) {
    call.retell(fails_to_lock);
    call.read(lock);
    return false;
  }
  self.acquire(lock.released);
  if (mode == Mode::write) self.acquire(lock.released_by_readers);
  call.touch(address, 1, Touch::atomic_read);
  call.write(lock);
  lock.holders.push_back(&self);
  lock.is_available = false;
  lock.is_shareable = mode == Mode::read;
  ++self.loop.locks_held;
  return true;
}

int unlock(Call& call, pthread_rwlock_t* address) {
  Object& lock = Call::run().object_at(address);
  Thread& self = call.thread();
  if (std::ranges::count(lock.holders, &self) == 0) {
    call.fail(check::Failure::expectation, "a thread lets go of a shared mutex that it does not hold", "does that");
  }
  const Call::Kind kind = kind_of_unlock(call);
  call.step(unlocks, &lock, kind);
  call.touch(address, 1, Touch::atomic_read);
  self.release(lock.is_shareable ? lock.released_by_readers : lock.released);
  lock.holders.erase(std::ranges::find(lock.holders, &self));
  lock.is_available = lock.holders.empty();
  lock.is_shareable = true;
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
    return lock(call, address, mode, sim::never) ? 0 : EDEADLK;                                                     \
  }                                                                                                                 \
  int pthread_rwlock_try##rw##lock(pthread_rwlock_t* address) noexcept {                                            \
    Call call;                                                                                                      \
    if (!call) return TPE_REAL(pthread_rwlock_try##rw##lock)(address);                                              \
    return lock(call, address, mode, 0) ? 0 : EBUSY;                                                                \
  }                                                                                                                 \
  int pthread_rwlock_timed##rw##lock(pthread_rwlock_t* address, const timespec* moment) noexcept {                  \
    Call call;                                                                                                      \
    if (!call) return TPE_REAL(pthread_rwlock_timed##rw##lock)(address, moment);                                    \
    return lock(call, address, mode, deadline_at(CLOCK_REALTIME, moment)) ? 0 : ETIMEDOUT;                          \
  }                                                                                                                 \
  int pthread_rwlock_clock##rw##lock(pthread_rwlock_t* address, clockid_t clock, const timespec* moment) noexcept { \
    Call call;                                                                                                      \
    if (!call) return TPE_REAL(pthread_rwlock_clock##rw##lock)(address, clock, moment);                             \
    return lock(call, address, mode, deadline_at(clock, moment)) ? 0 : ETIMEDOUT;                                   \
  }

extern "C" {

TPE_LOCKS(rd, Mode::read)
TPE_LOCKS(wr, Mode::write)

int pthread_rwlock_unlock(pthread_rwlock_t* address) noexcept {
  Call call;
  return call ? unlock(call, address) : TPE_REAL(pthread_rwlock_unlock)(address);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace tpe::checking
