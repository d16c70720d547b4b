// What the primitives need of each other, and what a Run needs of them.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <ctime>
#include <exception>
#include <string_view>

#include "src/check/call.h"

namespace tpe::checking {

// ---- time.cc ----

// A moment on one of the program's clocks, or a span from now. Null, or centuries away, is engine::never.
engine::Time deadline_at(clockid_t clock, const timespec* moment);
engine::Time deadline_after(const timespec* span);

// As glibc checks them. A wait takes only the real-time and the monotonic clock, and null means no deadline.
bool is_valid_deadline(clockid_t clock, const timespec* moment);
bool is_valid_span(const timespec* span);

// How long a call waits, and what it returns if that was in vain.
struct Patience {
  static Patience until(clockid_t clock, const timespec* moment) { return {deadline_at(clock, moment), ETIMEDOUT}; }

  engine::Time deadline = engine::never;
  int error = 0;
};
inline constexpr Patience only_tries{0, EBUSY};

// ---- mutex.cc ----

inline constexpr Action locks_mutex{"locks @", "waits for @", "mutex"};

// For a mutex that is free, and one that the caller holds.
void take_mutex(Call& call, Object& mutex);
void release_mutex(Call& call, Object& mutex);

// What unlocking returns at once to a thread that does not hold the mutex, or 0. If POSIX has no answer, the run fails.
int error_unless_holder(Call& call, const pthread_mutex_t* address);

// Once a pthread mutex is taken: 0, or what a robust one says of an owner that has ended.
int finish_locking(Call& call, pthread_mutex_t* address);
void abandon_robust_mutexes(Call& call);

// For every pthread_*_init. It writes the object, and so races with a use that nothing orders after it.
Object& initialise(Call& call, const volatile void* address);

// For the unlock of any kind of lock: it is a change only if the thread may have changed what the lock guards.
LoopWatch::Kind kind_of_unlock(Call& call);
void note_unlock(Call& call, Object& lock, LoopWatch::Kind kind);

// ---- thread.cc, thread_local.cc ----

Thread& thread_of(const Call& call, pthread_t handle);
void end_thread();
void destroy_thread_locals(Thread& thread);
void destroy_thread_local_objects(Thread& thread);  // but not the values of its keys

// After a run, in the thread's home: the keys that it may still hold.
void forget_keys(Thread& thread);

// ---- system_call.cc ----

// A scheduling point before a call that may change what any other system call does.
void enter_kernel(Call& call, const Action& action);

// ---- exit.cc, signal.cc, chance.cc, for a whole program ----

// Once every handler has run.
[[noreturn]] void end_process(Call& call, int status);

// After main has called pthread_exit, the thread that ends last ends the process.
void exit_if_last_thread();

// To the calling thread, which handles it at once unless it has blocked it.
void raise_signal(Call& call, int signal);

void fill_at_random(Call& call, void* bytes, std::size_t size);
pid_t id_of_thread(std::size_t index);

// ---- annotations.cc ----

// What the program's __tsan_default_suppressions returns, or nothing.
std::string_view default_suppressions();

// ---- exception.cc, jump.cc ----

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
