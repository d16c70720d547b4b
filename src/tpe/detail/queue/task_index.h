#pragma once

#include <cstddef>
#include <new>
#include <optional>
#include <unordered_map>

#include "tpe/detail/queue/work_queue.h"

namespace TPE_NAMESPACE::detail {

// Where in a queue each task is that a filter picks, so that it can be taken out in constant time.
template <class Position>
class TaskIndex {
 public:
  explicit TaskIndex(TaskFilter is_wanted) : is_wanted_(is_wanted) {}

  // Allocates only for a task that is not in the index yet.
  TPE_OUT_OF_LINE void set(const Task& task, Position position) {
    if (!is_wanted_(task)) return;
    const Lock lock(mutex_);
    positions_.insert_or_assign(task.id(), position);
  }

  TPE_OUT_OF_LINE void erase(const Task& task) {
    if (!is_wanted_(task)) return;
    const Lock lock(mutex_);
    positions_.erase(task.id());
    const std::size_t buckets = positions_.bucket_count();
    if (buckets > buckets_always_kept && positions_.size() < buckets / 16) give_memory_back();
  }

  // The caller holds all of the queue's locks, or the position would be stale. That keeps the writers out too.
  [[nodiscard]] TPE_LOCK_RULE(no_thread_safety_analysis) std::optional<Position> find(TaskId id) const {
    const auto found = positions_.find(id);
    return found == positions_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  static constexpr std::size_t buckets_always_kept = 4096;

  void give_memory_back() noexcept TPE_REQUIRES(mutex_) {
    try {
      positions_.rehash(2 * positions_.size());
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): a later erase will try again
    }
  }

  const TaskFilter is_wanted_;
  BriefMutex mutex_;  // taken last
  std::unordered_map<TaskId, Position> positions_ TPE_GUARDED_BY(mutex_);
};

}  // namespace TPE_NAMESPACE::detail
