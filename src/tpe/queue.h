#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <vector>

#include "tpe/task.h"

namespace TPE_NAMESPACE {

namespace detail {
class Pool;
class WorkQueue;
}  // namespace detail

inline constexpr int unlimited = std::numeric_limits<int>::max();

// Where tasks wait for a worker. Make one with a function below and give it to one pool.
class Queue {
 public:
  Queue() noexcept;
  explicit Queue(std::unique_ptr<detail::WorkQueue> queue) noexcept;
  Queue(Queue&& other) noexcept;
  Queue& operator=(Queue&& other) noexcept;
  ~Queue();

 private:
  friend class detail::Pool;
  std::unique_ptr<detail::WorkQueue> queue_;
};

// An order of your own. The pool calls it under a lock, so it needs none, and must never block or call the pool.
class TaskContainer {
 public:
  virtual ~TaskContainer() = default;

  // Moves from the task only on success. An exception leaves `execute` with the task not accepted.
  virtual bool try_push(Task& task) = 0;

  // Called only when not empty.
  virtual Task pop() = 0;

  [[nodiscard]] virtual std::size_t size() const = 0;

  // Removes and returns the tasks that match, keeping the order of the rest.
  virtual std::vector<Task> extract_if(const std::function<bool(const Task&)>& matches) = 0;
};

// Capacities are exact, must be at least 1, and reserve no memory.
Queue unbounded_queue();                            // first in, first out
Queue bounded_queue(int capacity);                  // first in, first out
Queue synchronous_queue();                          // takes a task only for a waiting worker
Queue prioritized_queue(int capacity = unlimited);  // highest priority first; first in, first out among equals
Queue lifo_queue(int capacity = unlimited);         // newest first
Queue custom_queue(std::unique_ptr<TaskContainer> container);

// Unbounded. A task that one of the pool's tasks submits stays with that worker, newest first, until an idle one steals
// the oldest. Tasks from outside are first in, first out, and are never starved.
Queue stealing_queue();

}  // namespace TPE_NAMESPACE
