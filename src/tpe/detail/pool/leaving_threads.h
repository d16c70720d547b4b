#pragma once

#include <cstdint>
#include <functional>
#include <list>

#include "tpe/detail/platform/platform.h"
#include "tpe/detail/pool/worker.h"
#include "tpe/detail/sync/signal.h"

namespace TPE_NAMESPACE::detail {

// Joins the threads of workers that have left, since a thread keeps its stack until it is joined. Java has no need of
// this.
//
// No thread can join itself, so a leaver hands its handle in here. Whoever starts or leaves next joins those that have
// ended by then, and waits for none: a thread's exit runs user code, such as thread-local destructors, for any length
// of time. Only `close`, and a start that has found no room for a stack, ever wait.
class LeavingThreads {
 public:
  using Handles = std::list<ThreadHandle>;

  // Each thread is expected, before its worker can leave, and then handed in.
  void expect() { expected_.fetch_add(1); }
  void hand_in(Handles& thread) TPE_EXCLUDES(mutex_);

  // An expected thread has become a worker again.
  void note_staying() { changed_.notify(); }

  // Returns how many threads have ever been joined.
  std::uint64_t join_those_that_ended() TPE_EXCLUDES(mutex_);

  // For a starter, whose worker is counted. Waits until more than `joined` threads have been joined, and returns false
  // at the deadline or if no thread is leaving.
  bool await_free_stack(std::uint64_t joined, const std::function<int()>& worker_count, Deadline& deadline)
      TPE_EXCLUDES(mutex_);

  // Once the pool has terminated. Every caller returns after the last join.
  void join_all() TPE_EXCLUDES(mutex_);

 private:
  void join_without_waiting() TPE_REQUIRES(mutex_);
  bool claim(Handles::iterator thread, Handles& claimed) TPE_REQUIRES(mutex_);
  bool join_claimed(Handles& claimed, Deadline& deadline) TPE_EXCLUDES(mutex_);

  Atomic<int> expected_{0};  // lowered under the lock
  Signal changed_;

  Mutex mutex_;
  Handles handed_in_ TPE_GUARDED_BY(mutex_);
  int claimed_ TPE_GUARDED_BY(mutex_) = 0;  // taken from the list by someone who is waiting to join them
  std::uint64_t joined_ TPE_GUARDED_BY(mutex_) = 0;
};

}  // namespace TPE_NAMESPACE::detail
