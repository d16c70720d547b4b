// Starting, joining and naming threads.
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>

#include "src/check/primitives/primitives.h"
#include "src/check/real.h"

namespace tpe::checking {
namespace {

using Kind = Call::Kind;

constexpr Action tries_to_start{"tries to start a thread"};
constexpr Action starts{"starts @"};
constexpr Action joins{"joins @", "waits for @ to end"};
constexpr Action finds_running{"finds @ still running"};
constexpr Action uses_name{"sets or gets the name of a thread"};
constexpr Action ends{.done = "ends", .is_aside = true};

constexpr const char* starting = "a thread is started";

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

// The real handle is stale by then, and may be that of another thread.
void require_handle(const Call& call, const Thread& thread) {
  if (thread.is_joined)
    call.fail(check::Failure::expectation, "a thread that has been joined is joined again, or used", "does that");
  if (thread.is_detached && thread.has_ended)
    call.fail(check::Failure::expectation, "a detached thread is joined, or used, after it has ended", "does that");
}

// A thread's end is no step, so one that has only just ended might not have yet. The limit lets a loop of tries end.
// tpe's own tries, under its locks, would only multiply its users' schedules.
bool seems_running(const Call& call, Thread& thread, engine::Time deadline) {
  if (call.thread().tpe_locks > 0) return false;
  if (deadline > Call::now() || thread.ended_at != Call::now() || thread.is_joined || thread.is_detached) return false;
  if (thread.seemed_running == LoopWatch::open_rounds || Call::run().simulation().pick(2) == 0) return false;
  ++thread.seemed_running;
  return true;
}

int join(Call& call, pthread_t handle, void** result, Patience patience) {
  Thread& thread = thread_of(call, handle);
  if (&thread == &call.thread()) return patience.error == EBUSY ? EBUSY : EDEADLK;
  Object& end = Call::run().end_of(thread);
  const engine::Time deadline = thread.is_detached ? 0 : patience.deadline;
  call.step(joins, &end, Kind::look, {.until_set = &thread.has_ended, .deadline = deadline}, thread.index);
  call.read(end);
  if (!thread.has_ended || seems_running(call, thread, deadline)) {
    call.retell(finds_running, thread.index);
    return thread.is_detached && patience.error != EBUSY ? EINVAL : patience.error;
  }
  require_handle(call, thread);
  thread.is_joined = true;
  call.thread().acquire(end.released);
  call.touch_for_caller(static_cast<void*>(result), sizeof *result, Touch::write);
  if (result != nullptr) *result = thread.result;
  return 0;
}

// glibc takes a deadline that is no time at all for none.
int join_by(Call& call, pthread_t handle, void** result, clockid_t clock, const timespec* moment) {
  if (!is_valid_deadline(clock, nullptr)) return EINVAL;
  return join(call, handle, result, is_valid_deadline(clock, moment) ? Patience::until(clock, moment) : Patience());
}

Object& name_of(const Thread& thread) {
  return Call::run().object_at(&AddressSpace::stack(thread.index)[2 * sizeof(Address)]);
}

// Many threads begin by naming themselves, and the others could go first there in any case.
Thread& step_to_name(Call& call, pthread_t handle) {
  Thread& thread = thread_of(call, handle);
  if (call.thread().next.action != nullptr) call.step(uses_name, &name_of(thread), Kind::look);
  call.read(name_of(thread));
  require_handle(call, thread);
  return thread;
}

}  // namespace

Thread& thread_of(const Call& call, pthread_t handle) {
  for (Thread* const thread : Call::run().threads()) {
    if (Call::run().homes.handle_of(thread->index) == handle) return *thread;
  }
  call.refuse("the body uses a thread that was started outside this run", "Start every thread inside the body.");
}

void end_thread() {
  Call call;
  Thread& self = call.thread();
  Object& end = Call::run().end_of(self);
  abandon_robust_mutexes(call);
  call.end_lives(self.lowest_shared_local, address_of(AddressSpace::thread_locals(self.index).data()));
  call.end_lives(self.lowest_shared_thread_local, address_of(AddressSpace::heap(self.index).data()));
  call.tell(ends);
  self.release(end.released);
  call.change(end);
  end.freed_in = Call::run().footprints.latest_of(self.index);
  self.has_ended = true;
  self.ended_at = Call::now();
}

// A std::thread reaches pthread_create through the C++ library, which would hide who starts it.
#define TPE_START_THREAD "_ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE"
void on_start_thread(void* thread, void* state, void (*dependency)()) asm(TPE_START_THREAD);
void on_start_thread(void* thread, void* state, void (*dependency)()) {
  if (const Call call; call) call.refuse_unless_caller_is_instrumented(starting);
  TPE_REAL_NAMED(on_start_thread, TPE_START_THREAD, nullptr)(thread, state, dependency);
}

// They clear the std::thread when they are done, and so after all that a joined thread did.
#define TPE_CLEARS_HANDLE(name, symbol)                            \
  void name(pthread_t* thread) asm(symbol);                        \
  void name(pthread_t* thread) {                                   \
    Call().touch_for_caller(thread, sizeof *thread, Touch::read);  \
    TPE_REAL_NAMED(name, symbol, nullptr)(thread);                 \
    Call().touch_for_caller(thread, sizeof *thread, Touch::write); \
  }
TPE_CLEARS_HANDLE(on_join, "_ZNSt6thread4joinEv")
TPE_CLEARS_HANDLE(on_detach, "_ZNSt6thread6detachEv")

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved names
extern "C" {

int pthread_create(pthread_t* handle, const pthread_attr_t* attributes, void* (*function)(void*),
                   void* argument) noexcept {
  Call call;
  if (!call) return TPE_REAL(pthread_create)(handle, attributes, function, argument);
  call.refuse_unless_caller_is_instrumented(starting);
  call.touch_for_caller(handle, sizeof *handle, Touch::write);
  Thread* const thread = start(call, function, argument);
  if (thread == nullptr) return EAGAIN;
  call.retell(starts, thread->index);
  int state = PTHREAD_CREATE_JOINABLE;
  if (attributes != nullptr) pthread_attr_getdetachstate(attributes, &state);
  thread->name = call.thread().name;
  thread->is_detached = state == PTHREAD_CREATE_DETACHED;
  *handle = Call::run().homes.handle_of(thread->index);
  return 0;
}

int pthread_join(pthread_t handle, void** result) {
  Call call;
  return call ? join(call, handle, result, {}) : TPE_REAL(pthread_join)(handle, result);
}

int pthread_tryjoin_np(pthread_t handle, void** result) noexcept {
  Call call;
  if (!call) return TPE_REAL(pthread_tryjoin_np)(handle, result);
  return join(call, handle, result, only_tries);
}

int pthread_timedjoin_np(pthread_t handle, void** result, const timespec* moment) {
  Call call;
  if (!call) return TPE_REAL(pthread_timedjoin_np)(handle, result, moment);
  return join_by(call, handle, result, CLOCK_REALTIME, moment);
}

int pthread_clockjoin_np(pthread_t handle, void** result, clockid_t clock, const timespec* moment) {
  Call call;
  if (!call) return TPE_REAL(pthread_clockjoin_np)(handle, result, clock, moment);
  return join_by(call, handle, result, clock, moment);
}

int pthread_detach(pthread_t handle) noexcept {
  const Call call;
  if (!call) return TPE_REAL(pthread_detach)(handle);
  Thread& thread = thread_of(call, handle);
  require_handle(call, thread);
  return std::exchange(thread.is_detached, true) ? EINVAL : 0;
}

void pthread_exit(void* result) {
  if (current != nullptr) unwind_thread(result);
  TPE_REAL(pthread_exit)(result);
  __builtin_unreachable();
}

int pthread_setname_np(pthread_t handle, const char* name) noexcept {
  Call call;
  if (!call) return TPE_REAL(pthread_setname_np)(handle, name);
  Thread& thread = step_to_name(call, handle);
  if (std::strlen(name) >= thread.name.size()) return ERANGE;
  std::memcpy(thread.name.data(), name, std::strlen(name) + 1);
  call.change(name_of(thread));
  return 0;
}

int pthread_getname_np(pthread_t handle, char* name, std::size_t size) noexcept {
  Call call;
  if (!call) return TPE_REAL(pthread_getname_np)(handle, name, size);
  const auto& kept = step_to_name(call, handle).name;
  if (kept.front() == 0) return TPE_REAL(pthread_getname_np)(handle, name, size);
  if (size < kept.size()) return ERANGE;
  std::memcpy(name, kept.data(), kept.size());
  return 0;
}

pid_t gettid() noexcept {
  const Call call;
  return call ? id_of_thread(call.thread().index) : TPE_REAL(gettid)();
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace tpe::checking
