#include "tpe/detail/pool/task_counts.h"

#include <algorithm>

namespace TPE_NAMESPACE::detail {

void TaskCounts::note_removed_unrun(std::size_t count) {
  const Lock lock(mutex_);
  removed_unrun_ += count;
}

bool TaskCounts::note_if_idle() {
  const Lock lock(mutex_);
  if (!is_idle()) return false;
  ++times_noted_idle_;
  return true;
}

bool TaskCounts::has_been_idle(std::optional<std::uint64_t>& bookmark) const {
  const Lock lock(mutex_);
  if (!bookmark) bookmark = times_noted_idle_;
  return times_noted_idle_ != bookmark || is_idle();
}

// What get_or_run has left of a task passes through a worker, but is no task of the pool's. It is counted as such a
// moment before it is counted as complete, and the figure must not fall meanwhile.
void TaskCounts::fill_in(Stats& stats) const {
  const Lock lock(mutex_);
  const Snapshot counts = snapshot();
  const std::uint64_t run_by_waiters = by_futures.run_by_waiter.load();
  const auto without_those = [=](std::uint64_t count) { return count - std::min(count, run_by_waiters); };
  completed_as_last_shown_ = std::max(completed_as_last_shown_, without_those(counts.completed));
  stats.completed_task_count = completed_as_last_shown_;
  stats.task_count = std::max(completed_as_last_shown_, without_those(counts.accepted_and_not_removed));
}

// The counts only rise, and the way out is read before the way in: if the two are equal, they were equal in between.
TaskCounts::Snapshot TaskCounts::snapshot() const {
  const WorkerSet::Totals totals = workers_.totals();
  return {totals.completed_tasks, totals.first_tasks + queue_.accepted_count() - totals.removed_tasks - removed_unrun_};
}

bool TaskCounts::is_idle() const {
  const Snapshot counts = snapshot();
  return counts.completed == counts.accepted_and_not_removed;
}

}  // namespace TPE_NAMESPACE::detail
