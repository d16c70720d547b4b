#include "tpe/detail/pool/waiters.h"

#include <stdexcept>
#include <utility>

#include "tpe/detail/pool/call.h"
#include "tpe/detail/pool/pool.h"
#include "tpe/detail/pool/user_code.h"

namespace TPE_NAMESPACE::detail {

// ---- Room ----

std::optional<Refusal> Waiters::admit_within(Task& task, Duration timeout) {
  const Call call(pool_, Operation::await_room);
  std::optional<Refusal> refusal;
  const auto is_decided = [&] {
    refusal = pool_.accept_or_refuse(task);
    if (!refusal || refusal->reason != RejectReason::saturated) return true;
    if (timeout <= Duration() || !FutureCore::has_nothing_to_run(task)) return false;
    refusal.reset();  // it has been cancelled, or run by its waiter, and needs no room
    task = Task();
    return true;
  };
  Deadline deadline(timeout);
  queue_.room().await(is_decided, deadline, OnInterrupt::throw_interrupted);
  return refusal;
}

// ---- Idleness ----

// If the queue is not empty, a later task will bring us here again.
void Waiters::wake_if_idle() {
  if (queue_.empty() && counts_.note_if_idle()) changed_.notify();
}

// One of the pool's tasks counts them on its own worker. The pool is not idle before that task has finished.
void Waiters::handed_over(std::size_t removed_tasks) {
  if (is_in_task_of(pool_)) return void(platform::thread_locals().worker->removed_tasks.fetch_add(removed_tasks));
  counts_.note_removed_unrun(removed_tasks);
  task_finished();
}

void Waiters::destroy_removed(std::span<Task> tasks) {
  UserCode destructors(pool_, UserCode::Kind::destructors);
  destructors.tasks_still_counted = tasks.size();
  for (Task& task : tasks) task = Task();
  handed_over(destructors.tasks_still_counted);
}

// A destructor that waits for idleness must not wait for its own end.
void Waiters::stop_counting_own_removals() {
  for (UserCode* own = UserCode::find(pool_, UserCode::Kind::destructors); own != nullptr; own = own->next_match()) {
    handed_over(std::exchange(own->tasks_still_counted, 0));
  }
}

// Tries to serve unserved tasks once at the start, and once for each start that fails elsewhere.
template <class Goal>
bool Waiters::await_while_serving(Goal goal, Duration timeout) {
  Recovery& recovery = pool_.recovery();
  Deadline deadline(timeout);
  for (;;) {
    const std::uint64_t failed_starts = recovery.failed_starts();
    recovery.serve_unserved_tasks_as_waiter();
    bool reached = false;
    const auto has_news = [&] {
      reached = goal();
      return reached || recovery.failed_starts() != failed_starts;
    };
    changed_.await(has_news, deadline, OnInterrupt::throw_interrupted);
    if (reached || deadline.has_passed()) return reached;
  }
}

// An idleness since we began counts, though new tasks may have come before we woke.
bool Waiters::await_idle(Duration timeout) {
  if (pool_.threads().is_inside_pool()) {
    throw std::logic_error("tpe: await_idle inside the pool's own task or hook would never return");
  }
  stop_counting_own_removals();
  Call call(pool_, Operation::await_idle);
  std::optional<std::uint64_t> bookmark;
  return call.returns(await_while_serving([&] { return counts_.has_been_idle(bookmark); }, timeout));
}

// ---- Termination ----

// JDK: awaitTermination.
bool Waiters::await_termination(Duration timeout) {
  const auto is_terminated = [this] { return pool_.ctl().has_reached(RunState::terminated); };
  if (pool_.threads().is_inside_pool()) return is_terminated();
  Call call(pool_, Operation::await_termination);
  return call.returns(await_while_serving(is_terminated, timeout));
}

void Waiters::await_room_for_a_thread() {
  changed_.await([this] { return pool_.ctl().count() < pool_.sizes().maximum; });
}

StartResult Waiters::await_termination_or_failed_start(Deadline& deadline) {
  Recovery& recovery = pool_.recovery();
  for (;;) {
    bool is_terminated = false;
    const auto has_news = [&] {
      is_terminated = pool_.ctl().has_reached(RunState::terminated);
      return is_terminated || recovery.has_unserved_tasks();
    };
    if (!changed_.await(has_news, deadline, OnInterrupt::keep_waiting) || is_terminated) return {};
    StartResult start = pool_.add_helper(Pool::Bound::maximum);
    if (start.failed() && recovery.has_unserved_tasks()) return start;
  }
}

}  // namespace TPE_NAMESPACE::detail
