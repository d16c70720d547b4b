#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tpe/detail/platform/event.h"
#include "tpe/detail/platform/platform.h"
#include "tpe/detail/sync/signal.h"
#include "tpe/detail/task/run.h"
#include "tpe/task.h"

namespace TPE_NAMESPACE::detail {

inline TaskNumber number_of(const Task& task) noexcept { return TaskAccess::number(task.id()); }

using TaskFilter = bool (*)(const Task&);

// What the pool needs of a queue. No member destroys a task, since that would run user code under the queue's lock.
class WorkQueue {
 public:
  // A custom container may refuse one task and take another, so its blocked callers cannot take turns.
  explicit WorkQueue(QueueShape queue_shape)
      : shape(queue_shape),
        room_(shape.order == QueueShape::Order::custom ? Signal::Wakes::all : Signal::Wakes::in_turn) {}
  virtual ~WorkQueue() = default;

  // Never waits. Moves from the task only on success.
  virtual bool offer(Task& task) = 0;

  // A worker's wait for its next task. Returns an empty one after an interrupt of `run`, or the time-out.
  virtual Task take(WorkerId worker, Run& run, Duration timeout) = 0;

  // How everyone else takes tasks out. The first two return an empty task if there is none, and allocate nothing. If
  // the last two throw, each task is either in `out`, which starts empty, or still queued.
  virtual Task extract_next() = 0;
  virtual Task extract(TaskId id) = 0;
  virtual void extract_if(TaskFilter matches, std::vector<Task>& out) = 0;
  virtual void drain(std::vector<Task>& out) = 0;  // in the order they would have run

  // Whichever answer `empty` gives was true at some moment during the call.
  [[nodiscard]] virtual bool empty() const = 0;
  [[nodiscard]] virtual std::size_t size() const = 0;

  // How many offers have ever succeeded. A task is counted before any worker can have it.
  [[nodiscard]] virtual std::uint64_t accepted_count() const = 0;

  // Notified whenever a task that was refused might now be accepted.
  Signal& room() noexcept { return room_; }

  const QueueShape shape;

 private:
  Signal room_;
};

}  // namespace TPE_NAMESPACE::detail
