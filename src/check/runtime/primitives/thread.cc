// Starting, joining and naming threads.
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>

#include "src/check/runtime/primitives/primitives.h"
#include "src/check/runtime/real.h"

namespace tpe::checking {
namespace {

using Kind = Call::Kind;

constexpr Action tries_to_start{"tries to start a thread"};
constexpr Action starts{"starts @"};
constexpr Action joins{"joins @", "waits for @ to end"};
constexpr Action finds_running{"finds @ still running"};
constexpr Action ends{.done = "ends", .is_aside = true};

Thread& thread_of(const Call& call, pthread_t handle) {
  for (Thread* const thread : Call::run().threads()) {
    if (Call::run().homes.handle_of(thread->index) == handle) return *thread;
  }
  call.refuse("the body uses a thread that was started outside this run", "Start every thread inside the body.");
}

Thread* start(Call& call, void* (*function)(void*), void* argument) {
  if (call.thread().initialisers > 0) {
    call.refuse("the initialiser of a static starts a thread, which would outlive the run",
                "Let the body own the object, in place of the static.");
  }
  call.step(tries_to_start, nullptr, Kind::change);
  if (Call::run().threads().size() == most_threads) {
    call.refuse("one run starts more than " + std::to_string(most_threads - 1) + " threads");
  }
  call.thread().loop.forget();
  std::string error;
  try {
    return Call::run().start_thread(call.thread(), function, argument);
  } catch (const std::system_error& refusal) {
    error = refusal.what();
  }
  call.refuse(error);
}

int join(Call& call, pthread_t handle, void** result, sim::Time deadline) {
  Thread& thread = thread_of(call, handle);
  if (&thread == &call.thread()) return EDEADLK;
  if (thread.is_detached) return EINVAL;
  Object& end = Call::run().end_of(thread);
  call.step(joins, &end, Kind::look, {.until_set = &thread.has_ended, .deadline = deadline}, thread.index);
  call.read(end);
  if (!thread.has_ended) {
    call.retell(finds_running, thread.index);
    return ETIMEDOUT;
  }
  call.thread().acquire(end.released);
  if (result != nullptr) *result = thread.result;
  return 0;
}

}  // namespace

void end_thread() {
  Call call;
  Thread& self = call.thread();
  Object& end = Call::run().end_of(self);
  call.tell(ends);
  self.release(end.released);
  call.change(end);
  self.has_ended = true;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved names
extern "C" {

int pthread_create(pthread_t* handle, const pthread_attr_t* attributes, void* (*function)(void*),
                   void* argument) noexcept {
  Call call;
  if (!call) return TPE_REAL(pthread_create)(handle, attributes, function, argument);
  Thread* const thread = start(call, function, argument);
  if (thread == nullptr) return EAGAIN;
  call.retell(starts, thread->index);
  int state = PTHREAD_CREATE_JOINABLE;
  if (attributes != nullptr) pthread_attr_getdetachstate(attributes, &state);
  thread->is_detached = state == PTHREAD_CREATE_DETACHED;
  *handle = Call::run().homes.handle_of(thread->index);
  return 0;
}

int pthread_join(pthread_t handle, void** result) {
  Call call;
  return call ? join(call, handle, result, sim::never) : TPE_REAL(pthread_join)(handle, result);
}

int pthread_tryjoin_np(pthread_t handle, void** result) noexcept {
  Call call;
  if (!call) return TPE_REAL(pthread_tryjoin_np)(handle, result);
  const int error = join(call, handle, result, 0);
  return error == ETIMEDOUT ? EBUSY : error;
}

int pthread_timedjoin_np(pthread_t handle, void** result, const timespec* moment) {
  Call call;
  if (!call) return TPE_REAL(pthread_timedjoin_np)(handle, result, moment);
  return join(call, handle, result, deadline_at(CLOCK_REALTIME, moment));
}

int pthread_clockjoin_np(pthread_t handle, void** result, clockid_t clock, const timespec* moment) {
  Call call;
  if (!call) return TPE_REAL(pthread_clockjoin_np)(handle, result, clock, moment);
  return join(call, handle, result, deadline_at(clock, moment));
}

int pthread_detach(pthread_t handle) noexcept {
  const Call call;
  if (!call) return TPE_REAL(pthread_detach)(handle);
  return std::exchange(thread_of(call, handle).is_detached, true) ? EINVAL : 0;
}

void pthread_exit(void* result) {
  if (current != nullptr) unwind_thread(result);
  TPE_REAL(pthread_exit)(result);
  __builtin_unreachable();
}

int pthread_setname_np(pthread_t handle, const char* name) noexcept {
  const Call call;
  if (!call) return TPE_REAL(pthread_setname_np)(handle, name);
  auto& kept = thread_of(call, handle).name;
  if (std::strlen(name) >= kept.size()) return ERANGE;
  std::memcpy(kept.data(), name, std::strlen(name) + 1);
  return 0;
}

int pthread_getname_np(pthread_t handle, char* name, std::size_t size) noexcept {
  const Call call;
  if (!call) return TPE_REAL(pthread_getname_np)(handle, name, size);
  const auto& kept = thread_of(call, handle).name;
  if (size < kept.size()) return ERANGE;
  std::memcpy(name, kept.data(), kept.size());
  return 0;
}

pid_t gettid() noexcept {
  const Call call;
  return call ? Call::run().homes.kernel_id_of(call.thread().index) : TPE_REAL(gettid)();
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace tpe::checking
