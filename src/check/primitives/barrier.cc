// pthread_barrier. std::barrier is built of atomics and futexes instead.
#include <pthread.h>

#include "src/check/primitives/primitives.h"
#include "src/check/real.h"

namespace tpe::checking {
namespace {

constexpr Action arrives{"arrives at @", "", "barrier"};
constexpr Action passes{"passes @", "waits at @", "barrier"};

void open(Thread& last, Object& barrier) {
  for (Thread* const waiter : barrier.waiters) {
    waiter->acquire(barrier.released);
    waiter->is_woken = true;
  }
  last.acquire(barrier.released);
  barrier.waiters.clear();
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved names
extern "C" {

int pthread_barrier_init(pthread_barrier_t* address, const pthread_barrierattr_t* attributes, unsigned count) noexcept {
  if (Call call; call) initialise(call, address).quorum = count;
  return TPE_REAL(pthread_barrier_init)(address, attributes, count);
}

int pthread_barrier_wait(pthread_barrier_t* address) noexcept {
  Call call;
  if (!call) return TPE_REAL(pthread_barrier_wait)(address);
  Thread& self = call.thread();
  Object& barrier = Call::run().object_at(address);
  call.touch(address, 1, Touch::atomic_read);
  if (barrier.quorum == 0) call.refuse("a pthread barrier is used before the body has initialised it");
  call.step(arrives, &barrier, Call::Kind::change);
  call.touch(address, 1, Touch::atomic_read);
  call.change(barrier);
  self.release(barrier.released);
  if (std::ssize(barrier.waiters) + 1 == barrier.quorum) {
    open(self, barrier);
    return PTHREAD_BARRIER_SERIAL_THREAD;
  }
  barrier.waiters.push_back(&self);
  self.is_woken = false;
  call.step(passes, &barrier, Call::Kind::change, {.until_set = &self.is_woken});
  call.read(barrier);
  return 0;
}

int pthread_barrier_destroy(pthread_barrier_t* address) noexcept {
  if (Call call; call) call.touch(address, 1, Touch::destroy);
  return TPE_REAL(pthread_barrier_destroy)(address);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace tpe::checking
