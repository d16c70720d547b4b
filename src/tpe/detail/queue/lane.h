#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "tpe/detail/queue/task_index.h"

namespace TPE_NAMESPACE::detail {

// One part of a stealing queue: tasks in the order they came, which can be taken from either end. While only one worker
// uses it, its lock and its counters stay in that worker's cache.
//
// As in FifoQueue, the counters never fall, and a task that is taken from the middle counts as popped and leaves a
// hole. Each change ends with the write to a counter, which is when it takes effect.
class alignas(platform::cache_line) Lane {
 public:
  enum class End { oldest, newest };

  Lane(End runs_first, Lane* older_lane) : next(runs_first), older(older_lane) {}

  void index(TaskFilter is_wanted) { index_ = std::make_unique<TaskIndex<Task*>>(is_wanted); }

  void push(Task& task) TPE_EXCLUDES(mutex);
  bool pop(End end, Task& task) TPE_EXCLUDES(mutex);  // into an empty task
  Task extract_newest_if(TaskFilter matches, bool& next_matches) TPE_EXCLUDES(mutex);
  Task extract(TaskId id) TPE_EXCLUDES(mutex);
  Task extract_indexed(TaskId id) TPE_EXCLUDES(mutex);

  // A sweep takes tasks from many lanes, and only then lets that take effect in any.
  void sweep(TaskFilter matches, std::vector<Task>& out) TPE_REQUIRES(mutex);
  void end_sweep() TPE_REQUIRES(mutex);

  [[nodiscard]] std::uint64_t pushed() const TPE_EXCLUDES(mutex) { return pushed_.load(mutex); }
  [[nodiscard]] std::uint64_t popped() const TPE_EXCLUDES(mutex) { return popped_.load(mutex); }
  [[nodiscard]] bool empty() const TPE_EXCLUDES(mutex);

  const End next;               // where the task is that would run next, and where a search begins
  Lane* const older;            // in the queue's list
  Atomic<bool> is_taken{true};  // a lane outlives its worker, with any tasks that are left, and then serves another
  BriefMutex mutex;

 private:
  using Slots = std::deque<Task>;

  // A deque that has held more keeps a long table of its blocks.
  static constexpr std::size_t large = 4096;

  void take_from_end(End end, Task& task) TPE_REQUIRES(mutex);
  void take(Task& slot, Task& task) TPE_REQUIRES(mutex);
  Task take_from_the_middle(Task& slot) TPE_REQUIRES(mutex);
  TPE_OUT_OF_LINE void tidy() TPE_REQUIRES(mutex);
  void close_holes() TPE_REQUIRES(mutex);
  [[nodiscard]] bool seems_empty() const;
  [[nodiscard]] bool has_tasks() const TPE_REQUIRES(mutex) { return slots_ && !slots_->empty(); }

  std::optional<Slots> slots_ TPE_GUARDED_BY(mutex);  // neither end is a hole
  std::size_t holes_ TPE_GUARDED_BY(mutex) = 0;
  std::size_t swept_ TPE_GUARDED_BY(mutex) = 0;
  bool has_been_large_ TPE_GUARDED_BY(mutex) = false;
  std::unique_ptr<TaskIndex<Task*>> index_;
  GuardedCounter pushed_;
  GuardedCounter popped_;
};

}  // namespace TPE_NAMESPACE::detail
