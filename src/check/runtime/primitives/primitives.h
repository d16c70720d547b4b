// What the primitives need of each other, and what a Run needs of them.
#pragma once

#include <pthread.h>

#include <ctime>
#include <exception>

#include "src/check/runtime/call.h"

namespace tpe::checking {

// ---- time.cc ----

// A moment on one of the program's clocks, or a span from now. Null, or centuries away, is sim::never.
sim::Time deadline_at(clockid_t clock, const timespec* moment);
sim::Time deadline_after(const timespec* span);

// ---- mutex.cc ----

inline constexpr Action locks_mutex{"locks @", "waits for @", "mutex"};

// For a mutex that is free, and one that the caller holds.
void take_mutex(Call& call, Object& mutex);
void release_mutex(Call& call, Object& mutex);

void require_holder(Call& call, const Object& mutex);

// For the unlock of any kind of lock: it is a change only if the thread may have changed what the lock guards.
LoopWatch::Kind kind_of_unlock(Call& call);
void note_unlock(Call& call, Object& lock, LoopWatch::Kind kind);

// ---- thread.cc, thread_local.cc ----

void end_thread();
void destroy_thread_locals(Thread& thread);

// At the start of a thread: the keys that its home may still hold from a run that was abandoned.
void forget_keys(Thread& thread);

// ---- exception.cc ----

// Unwinds the thread as pthread_exit does, as far as call_thread_function.
[[noreturn]] void unwind_thread(void* result);

// An exception that leaves the function fails the run.
void* call_thread_function(void* (*function)(void*), void* argument);

// While it exists, std::terminate on a thread of a run fails the run.
class BorrowedTerminateHandler {
 public:
  BorrowedTerminateHandler();
  ~BorrowedTerminateHandler();
  BorrowedTerminateHandler(const BorrowedTerminateHandler&) = delete;
  BorrowedTerminateHandler& operator=(const BorrowedTerminateHandler&) = delete;
};

}  // namespace tpe::checking
