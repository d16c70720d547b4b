#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "tpe/detail/platform/platform.h"
#include "tpe/detail/pool/worker_set.h"
#include "tpe/detail/queue/work_queue.h"
#include "tpe/stats.h"

namespace TPE_NAMESPACE::detail {

// Counts tasks in and out, and so knows when the pool is idle, even while a task is between the queue and its worker.
// The queue counts what it accepts and each worker what it completes, so no counter is shared on a task's usual way.
class TaskCounts {
 public:
  TaskCounts(const WorkerSet& workers, const WorkQueue& queue) : workers_(workers), queue_(queue) {}

  void note_removed_unrun(std::size_t count) TPE_EXCLUDES(mutex_);

  // Returns whether the pool is idle, and if so leaves word of that for has_been_idle.
  TPE_OUT_OF_LINE bool note_if_idle() TPE_EXCLUDES(mutex_);

  // Whether the pool is idle, or was noted to be since the first call with this `bookmark`, which starts empty.
  bool has_been_idle(std::optional<std::uint64_t>& bookmark) const TPE_EXCLUDES(mutex_);

  Run::Counts by_futures;  // each worker's Run counts them

  // Sets the figures that count tasks.
  void fill_in(Stats& stats) const TPE_EXCLUDES(mutex_);

 private:
  struct Snapshot {
    std::uint64_t completed;
    std::uint64_t accepted_and_not_removed;
  };

  [[nodiscard]] Snapshot snapshot() const TPE_REQUIRES(mutex_);
  [[nodiscard]] bool is_idle() const TPE_REQUIRES(mutex_);

  const WorkerSet& workers_;
  const WorkQueue& queue_;

  mutable Mutex mutex_;  // taken before the main lock
  std::uint64_t removed_unrun_ TPE_GUARDED_BY(mutex_) = 0;
  std::uint64_t times_noted_idle_ TPE_GUARDED_BY(mutex_) = 0;
  mutable std::uint64_t completed_as_last_shown_ TPE_GUARDED_BY(mutex_) = 0;
};

}  // namespace TPE_NAMESPACE::detail
