// C's <threads.h>. glibc builds it on pthreads, with the same types, but by calls that cannot be replaced.
#include <pthread.h>
#include <sched.h>
#include <threads.h>

#include <bit>
#include <cerrno>
#include <cstdint>
#include <ctime>

namespace {

int outcome_of(int error) {
  switch (error) {
    case 0: return thrd_success;
    case ENOMEM: return thrd_nomem;
    case ETIMEDOUT: return thrd_timedout;
    case EBUSY: return thrd_busy;
    default: return thrd_error;
  }
}

pthread_mutex_t* as_posix(mtx_t* mutex) { return reinterpret_cast<pthread_mutex_t*>(mutex); }
pthread_cond_t* as_posix(cnd_t* condition) { return reinterpret_cast<pthread_cond_t*>(condition); }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved names
extern "C" {

// The int that the function returns is the lower half of the thread's result.
int thrd_create(thrd_t* thread, thrd_start_t function, void* argument) {
  return outcome_of(pthread_create(thread, nullptr, std::bit_cast<void* (*)(void*)>(function), argument));
}

int thrd_join(thrd_t thread, int* result) {
  void* whole = nullptr;
  const int error = pthread_join(thread, &whole);
  if (result != nullptr) *result = static_cast<int>(std::bit_cast<std::intptr_t>(whole));
  return outcome_of(error);
}

int thrd_detach(thrd_t thread) { return outcome_of(pthread_detach(thread)); }
void thrd_exit(int result) { pthread_exit(std::bit_cast<void*>(std::intptr_t{result})); }
void thrd_yield() { sched_yield(); }
int thrd_sleep(const timespec* span, timespec* left) {
  return nanosleep(span, left) == 0 ? 0 : errno == EINTR ? -1 : -2;
}

int tss_create(tss_t* key, tss_dtor_t destroy) { return outcome_of(pthread_key_create(key, destroy)); }
int tss_set(tss_t key, void* value) { return outcome_of(pthread_setspecific(key, value)); }

int mtx_lock(mtx_t* mutex) { return outcome_of(pthread_mutex_lock(as_posix(mutex))); }
int mtx_trylock(mtx_t* mutex) { return outcome_of(pthread_mutex_trylock(as_posix(mutex))); }
int mtx_timedlock(mtx_t* mutex, const timespec* moment) {
  return outcome_of(pthread_mutex_timedlock(as_posix(mutex), moment));
}
int mtx_unlock(mtx_t* mutex) { return outcome_of(pthread_mutex_unlock(as_posix(mutex))); }
void mtx_destroy(mtx_t* mutex) { pthread_mutex_destroy(as_posix(mutex)); }

int cnd_signal(cnd_t* condition) { return outcome_of(pthread_cond_signal(as_posix(condition))); }
int cnd_broadcast(cnd_t* condition) { return outcome_of(pthread_cond_broadcast(as_posix(condition))); }
int cnd_wait(cnd_t* condition, mtx_t* mutex) {
  return outcome_of(pthread_cond_wait(as_posix(condition), as_posix(mutex)));
}
void cnd_destroy(cnd_t* condition) { pthread_cond_destroy(as_posix(condition)); }

int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* moment) {
  return outcome_of(pthread_cond_timedwait(as_posix(condition), as_posix(mutex), moment));
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
