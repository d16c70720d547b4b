// The destructors of thread_local variables and of pthread keys. Their storage is ThreadHomes's affair.
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>

#include "src/check/runtime/primitives/primitives.h"
#include "src/check/runtime/real.h"

namespace tpe::checking {
namespace {

using Destructor = void (*)(void*);

// Keys are mostly created before any run.
constinit std::array<std::atomic<Destructor>, PTHREAD_KEYS_MAX> key_destructors{};

// As POSIX has it, a destructor may set a key again, a few times.
void destroy_keys(Thread& thread) {
  for (int round = 0; round < PTHREAD_DESTRUCTOR_ITERATIONS; ++round) {
    for (std::size_t i = 0; i < thread.keys.size(); ++i) {  // NOLINT(modernize-loop-convert): it may grow
      const pthread_key_t key = thread.keys[i];
      void* const value = pthread_getspecific(key);
      if (value == nullptr) continue;
      TPE_REAL(pthread_setspecific)(key, nullptr);
      if (const Destructor destroy = key_destructors[key]) destroy(value);
    }
  }
}

}  // namespace

void destroy_thread_locals(Thread& thread) {
  while (!thread.thread_local_destructors.empty()) {
    const Cleanup cleanup = thread.thread_local_destructors.back();
    thread.thread_local_destructors.pop_back();
    cleanup.function(cleanup.argument);
  }
  destroy_keys(thread);
}

void forget_keys(Thread& thread) {
  for (const pthread_key_t key : thread.keys) TPE_REAL(pthread_setspecific)(key, nullptr);
  thread.keys.clear();
}

int on_thread_atexit(Destructor destroy, void* object, void* library) asm("__cxa_thread_atexit_impl");
int on_thread_atexit(Destructor destroy, void* object, void* library) {
  const Call call;
  if (!call) return TPE_REAL_NAMED(on_thread_atexit, "__cxa_thread_atexit_impl", nullptr)(destroy, object, library);
  call.thread().thread_local_destructors.push_back({destroy, object});
  return 0;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved names
extern "C" {

int pthread_key_create(pthread_key_t* key, Destructor destroy) noexcept {
  const Call call;
  const int error = TPE_REAL(pthread_key_create)(key, destroy);
  if (error == 0) key_destructors[*key] = destroy;
  return error;
}

int pthread_setspecific(pthread_key_t key, const void* value) noexcept {
  const Call call;
  if (call && std::ranges::count(call.thread().keys, key) == 0) call.thread().keys.push_back(key);
  return TPE_REAL(pthread_setspecific)(key, value);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace tpe::checking
