// POSIX semaphores. The standard ones are built of atomics and futexes instead.
#include <semaphore.h>

#include <cerrno>

#include "src/check/primitives/primitives.h"
#include "src/check/real.h"

namespace tpe::checking {
namespace {

constexpr Action takes{"takes from @", "waits for @", "semaphore"};
constexpr Action finds_empty{"finds @ empty", "", "semaphore"};
constexpr Action posts{"posts to @", "", "semaphore"};

// The count stays in the real semaphore, which may have been initialised outside the run.
Object& semaphore_at(sem_t* address) {
  Object& semaphore = Call::run().object_at(address);
  int count = 0;
  TPE_REAL(sem_getvalue)(address, &count);
  semaphore.has_permit = count > 0;
  return semaphore;
}

int take(Call& call, sem_t* address, engine::Time deadline, int error) {
  call.touch(address, 1, Touch::atomic_read);
  Object& semaphore = semaphore_at(address);
  call.step(takes, &semaphore, semaphore.has_permit ? Call::Kind::change : Call::Kind::look,
            {.until_set = &semaphore.has_permit, .deadline = deadline});
  call.touch(address, 1, Touch::atomic_read);
  if (TPE_REAL(sem_trywait)(address) != 0) {
    call.retell(finds_empty);
    call.read(semaphore);
    errno = error;
    return -1;
  }
  call.thread().acquire(semaphore.released);
  call.change(semaphore_at(address));
  return 0;
}

int take_by(Call& call, sem_t* address, clockid_t clock, const timespec* moment) {
  if (is_valid_deadline(clock, moment)) return take(call, address, deadline_at(clock, moment), ETIMEDOUT);
  errno = EINVAL;
  return -1;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved names
extern "C" {

int sem_init(sem_t* address, int is_shared, unsigned count) noexcept {
  if (Call call; call) initialise(call, address);
  return TPE_REAL(sem_init)(address, is_shared, count);
}

int sem_wait(sem_t* address) {
  Call call;
  return call ? take(call, address, engine::never, 0) : TPE_REAL(sem_wait)(address);
}

int sem_trywait(sem_t* address) noexcept {
  Call call;
  return call ? take(call, address, 0, EAGAIN) : TPE_REAL(sem_trywait)(address);
}

int sem_timedwait(sem_t* address, const timespec* moment) {
  Call call;
  return call ? take_by(call, address, CLOCK_REALTIME, moment) : TPE_REAL(sem_timedwait)(address, moment);
}

int sem_clockwait(sem_t* address, clockid_t clock, const timespec* moment) {
  Call call;
  return call ? take_by(call, address, clock, moment) : TPE_REAL(sem_clockwait)(address, clock, moment);
}

int sem_post(sem_t* address) noexcept {
  Call call;
  if (!call) return TPE_REAL(sem_post)(address);
  Object& semaphore = semaphore_at(address);
  call.step(posts, &semaphore, Call::Kind::change);
  call.touch(address, 1, Touch::atomic_read);
  call.thread().release(semaphore.released);
  const int result = TPE_REAL(sem_post)(address);
  call.change(semaphore_at(address));
  return result;
}

int sem_getvalue(sem_t* address, int* count) noexcept {
  constexpr static Action looks{"looks at @", "", "semaphore"};
  if (Call call; call) {
    Object& semaphore = semaphore_at(address);
    call.step(looks, &semaphore, Call::Kind::look);
    call.touch(address, 1, Touch::atomic_read);
    call.touch_for_caller(count, sizeof *count, Touch::write);
    call.read(semaphore);
  }
  return TPE_REAL(sem_getvalue)(address, count);
}

int sem_destroy(sem_t* address) noexcept {
  if (Call call; call) {
    call.touch(address, 1, Touch::destroy);
  }
  return TPE_REAL(sem_destroy)(address);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace tpe::checking
