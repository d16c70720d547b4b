#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "tpe/detail/platform/event.h"
#include "tpe/detail/platform/platform.h"
#include "tpe/detail/sync/signal.h"
#include "tpe/detail/task/run.h"
#include "tpe/task.h"

namespace TPE_NAMESPACE::detail {

class FifoQueue;

inline TaskNumber number_of(const Task& task) noexcept { return TaskAccess::number(task.id()); }

using TaskFilter = bool (*)(const Task&);

inline constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max();

// The public API's `unlimited` is no_limit. Throws std::invalid_argument.
inline std::size_t checked_capacity(int capacity) {
  if (capacity < 1) throw std::invalid_argument("tpe: capacity must be at least 1, not " + std::to_string(capacity));
  return capacity == std::numeric_limits<int>::max() ? no_limit : static_cast<std::size_t>(capacity);
}

// Before up to `count` tasks are put in `out`. It is only for speed, so it does not throw.
void prepare_to_hold(std::vector<Task>& out, std::size_t count) noexcept;

// What the pool needs of a queue. No member destroys a task, since that would run user code under the queue's lock.
class WorkQueue {
 public:
  // A custom container may refuse one task and take another, so its blocked callers cannot take turns.
  explicit WorkQueue(QueueShape queue_shape)
      : shape(queue_shape),
        room_(shape.order == QueueShape::Order::custom ? Signal::Wakes::all : Signal::Wakes::in_turn) {}
  virtual ~WorkQueue() = default;

  // Never waits. Moves from the task only on success.
  bool offer(Task& task);

  // A worker's wait for its next task, which it puts in the empty `task`. Returns false after an interrupt of `run`, or
  // the time-out.
  bool take(WorkerId worker, Run& run, Duration timeout, Task& task);

  // How everyone else takes tasks out. The first two return an empty task if there is none, and allocate nothing. If
  // the last two throw, each task is either in `out`, which starts empty, or still queued.
  virtual Task extract_next() = 0;
  virtual Task extract(TaskId id) = 0;
  virtual void extract_if(TaskFilter matches, std::vector<Task>& out) = 0;
  virtual void drain(std::vector<Task>& out) = 0;  // in the order they would have run

  // After `index`, which comes before any task, extract_indexed finds the tasks that it picks in constant time, if this
  // kind of queue can.
  virtual void index(TaskFilter /*is_wanted*/) {}
  virtual Task extract_indexed(TaskId id) { return extract(id); }

  // Only for a built-in queue that stores tasks. It drops nothing. `on_set` is called under the queue's lock.
  virtual void set_capacity(std::size_t /*capacity*/, const std::function<void()>& /*on_set*/) {}

  // Whichever answer `empty` gives was true at some moment during the call.
  [[nodiscard]] virtual bool empty() const = 0;
  [[nodiscard]] virtual std::size_t size() const = 0;

  // How many offers have ever succeeded. A task is counted before any worker can have it.
  [[nodiscard]] virtual std::uint64_t accepted_count() const = 0;

  // Notified whenever a task that was refused might now be accepted.
  Signal& room() noexcept { return room_; }

  const QueueShape shape;  // as it was made

 protected:
  virtual bool do_offer(Task& task) = 0;
  virtual bool do_take(WorkerId worker, Run& run, Duration timeout, Task& task) = 0;

  FifoQueue* as_fifo_ = nullptr;  // the usual kind is called directly, so that it can be inlined

 private:
  Signal room_;
};

}  // namespace TPE_NAMESPACE::detail
