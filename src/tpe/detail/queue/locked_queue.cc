#include "tpe/detail/queue/locked_queue.h"

#include <stdexcept>
#include <string>
#include <utility>

namespace TPE_NAMESPACE::detail {

LockedQueue::LockedQueue(QueueShape queue_shape, std::unique_ptr<Container> tasks)
    : BufferedQueue(queue_shape), tasks_(std::move(tasks)) {
  if (const std::size_t size = tasks_->size(); size != 0) {
    throw std::invalid_argument("tpe: custom_queue needs an empty container, not one of size " + std::to_string(size));
  }
}

bool LockedQueue::push(Task& task) {
  const Lock lock(mutex_);
  if (!tasks_->try_push(task)) return false;
  ++accepted_count_;
  size_.fetch_add(1);
  return true;
}

bool LockedQueue::pop(Task& task) {
  const Lock lock(mutex_);
  if (empty()) return false;
  task = tasks_->pop();
  size_.fetch_sub(1);
  return static_cast<bool>(task);
}

// Called while the pool is being made, so no other thread has the queue yet.
TPE_LOCK_RULE(no_thread_safety_analysis) void LockedQueue::index(TaskFilter is_wanted) { tasks_->index(is_wanted); }

void LockedQueue::set_capacity(std::size_t capacity, const std::function<void()>& on_set) {
  const Lock lock(mutex_);
  tasks_->set_capacity(capacity);
  on_set();
}

Task LockedQueue::extract_by(Task (Container::*find)(TaskId), TaskId id) {
  const Lock lock(mutex_);
  Task task = (*tasks_.*find)(id);
  if (task) size_.fetch_sub(1);
  return task;
}

template <class Extract>
void LockedQueue::extract_many(std::vector<Task>& out, Extract extract) {
  const Lock lock(mutex_);
  prepare_to_hold(out, size());
  try {
    extract(*tasks_);
  } catch (...) {
    size_.fetch_sub(out.size());
    throw;
  }
  size_.fetch_sub(out.size());
}

void LockedQueue::extract_if(TaskFilter matches, std::vector<Task>& out) {
  extract_many(out, [&](Container& tasks) { tasks.extract_if(matches, out); });
}

void LockedQueue::drain(std::vector<Task>& out) {
  extract_many(out, [&](Container& tasks) {
    const std::size_t count = size();
    out.reserve(count);
    while (out.size() < count) out.push_back(tasks.pop());
  });
}

std::uint64_t LockedQueue::accepted_count() const {
  const Lock lock(mutex_);
  return accepted_count_;
}

}  // namespace TPE_NAMESPACE::detail
