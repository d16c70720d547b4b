#include "tpe/detail/pool/task_counts.h"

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

void TaskCounts::fill_in(Stats& stats) const {
  const Lock lock(mutex_);
  const Snapshot counts = snapshot();
  stats.completed_task_count = counts.completed;
  stats.task_count = counts.accepted_and_not_removed;
}

// The counts only rise, and the way out is read before the way in: if the two are equal, they were equal in between.
TaskCounts::Snapshot TaskCounts::snapshot() const {
  const WorkerSet::Totals totals = workers_.totals();
  return {totals.completed_tasks, totals.first_tasks + queue_.accepted_count() - removed_unrun_};
}

bool TaskCounts::is_idle() const {
  const Snapshot counts = snapshot();
  return counts.completed == counts.accepted_and_not_removed;
}

}  // namespace TPE_NAMESPACE::detail
