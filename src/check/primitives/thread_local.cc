// The destructors of thread_local variables and of pthread keys. Their storage is ThreadHomes's affair.
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>

#include "src/check/primitives/primitives.h"
#include "src/check/real.h"

namespace tpe::checking {
namespace {

using Destructor = void (*)(void*);

// Keys are mostly created before any run.
constinit std::array<std::atomic<Destructor>, PTHREAD_KEYS_MAX> key_destructors{};

// Whether a destructor runs depends on whether its key has been deleted by then.
void step_to_key(Call& call, pthread_key_t key) {
  static constexpr Action uses_key{"deletes a key, or its own value of one"};
  Object& object = Call::run().object_at(&key_destructors[key % PTHREAD_KEYS_MAX]);
  call.step(uses_key, &object, Call::Kind::change);
  call.read(object);
}

// As POSIX has it, a destructor may set a key again, a few times.
void destroy_keys(Thread& thread) {
  for (int round = 0; round < PTHREAD_DESTRUCTOR_ITERATIONS; ++round) {
    for (std::size_t i = 0; i < thread.keys.size(); ++i) {  // NOLINT(modernize-loop-convert): it may grow
      const pthread_key_t key = thread.keys[i];
      if (Call call; pthread_getspecific(key) != nullptr && key_destructors[key] != nullptr) step_to_key(call, key);
      void* const value = pthread_getspecific(key);
      if (value == nullptr) continue;
      TPE_REAL(pthread_setspecific)(key, nullptr);
      if (const Destructor destroy = key_destructors[key]) destroy(value);
    }
  }
}

}  // namespace

void destroy_thread_local_objects(Thread& thread) {
  while (!thread.thread_local_destructors.empty()) {
    const Cleanup cleanup = thread.thread_local_destructors.back();
    thread.thread_local_destructors.pop_back();
    cleanup.function(cleanup.argument);
  }
}

void destroy_thread_locals(Thread& thread) {
  destroy_thread_local_objects(thread);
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

int pthread_key_delete(pthread_key_t key) noexcept {
  if (Call call; call) {
    step_to_key(call, key);
    call.change(*call.thread().next_object);
    // The next run of a whole program makes the same key again.
    for (const Thread* const thread : Call::run().threads())
      Call::run().homes.visit(thread->index, [key] { TPE_REAL(pthread_setspecific)(key, nullptr); });
  }
  return TPE_REAL(pthread_key_delete)(key);
}

int pthread_setspecific(pthread_key_t key, const void* value) noexcept {
  const Call call;
  if (call && std::ranges::count(call.thread().keys, key) == 0) call.thread().keys.push_back(key);
  return TPE_REAL(pthread_setspecific)(key, value);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace tpe::checking
