#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "tpe/detail/pool/start_result.h"
#include "tpe/detail/pool/task_counts.h"
#include "tpe/detail/sync/signal.h"
#include "tpe/rejection.h"

namespace TPE_NAMESPACE::detail {

// The callers that wait on the pool: for room, for idleness, or for termination. The rest of the pool only says what
// has happened, and this class knows whom that concerns. JDK: the `termination` condition.
class Waiters {
 public:
  Waiters(Pool& pool, WorkQueue& queue, TaskCounts& counts) : pool_(pool), queue_(queue), counts_(counts) {}

  // ---- What happened ----

  void task_finished() {
    if (changed_.has_listeners()) wake_if_idle();
  }
  void tasks_left_queue() { queue_.room().notify(); }
  void task_was_discharged() { queue_.room().notify(); }
  void worker_left() {
    queue_.room().notify();
    changed_.notify();
  }
  void blocked_task_ended() { queue_.room().notify_all(); }
  void state_or_sizes_changed() { queue_.room().notify(); }
  // Not in turn: a draining pool's own task goes on waiting, and so would keep the turn from those that must leave.
  void pool_shut_down() { queue_.room().notify_all(); }
  void tasks_are_unserved() { changed_.notify(); }
  void pool_terminated() { changed_.notify(); }

  // For tasks that have left the queue unrun. The pool is not idle until someone has them, or their captures are gone.
  void handed_over(std::size_t removed_tasks);
  void destroy_removed(std::span<Task> tasks);

  // ---- The waits ----

  std::optional<Refusal> admit_within(Task& task, Duration timeout);
  bool await_idle(Duration timeout);
  bool await_termination(Duration timeout);

  // Until the pool has fewer workers than its maximum. Deaf to interrupts.
  void await_room_for_a_thread();

  // Deaf to interrupts. Returns early, with the failure, if there are unserved tasks and no thread for them.
  StartResult await_termination_or_failed_start(Deadline& deadline);

 private:
  void wake_if_idle();
  void stop_counting_own_removals();
  template <class Goal>
  bool await_while_serving(Goal goal, Duration timeout);

  Pool& pool_;
  WorkQueue& queue_;
  TaskCounts& counts_;
  Signal changed_;
};

}  // namespace TPE_NAMESPACE::detail
