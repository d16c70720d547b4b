// The orders other than FIFO. None is thread-safe: LockedQueue supplies the lock.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "tpe/detail/queue/task_index.h"
#include "tpe/detail/queue/work_queue.h"
#include "tpe/queue.h"

namespace TPE_NAMESPACE::detail {

// The members mean what WorkQueue's and TaskContainer's do.
class Container {
 public:
  virtual ~Container() = default;
  virtual bool try_push(Task& task) = 0;
  virtual Task pop() = 0;
  virtual Task extract(TaskId id) = 0;
  virtual void extract_if(TaskFilter matches, std::vector<Task>& out) = 0;
  [[nodiscard]] virtual std::size_t size() const = 0;
  virtual void index(TaskFilter /*is_wanted*/) {}
  virtual Task extract_indexed(TaskId id) { return extract(id); }
  virtual void set_capacity(std::size_t /*capacity*/) {}
};

// A tree rather than a heap: it keeps equals in order, drains in linear time and frees as it empties.
class SortedContainer final : public Container {
 public:
  // The order is `priority` or `lifo`.
  explicit SortedContainer(QueueShape shape) : shape_(shape) {}

  bool try_push(Task& task) override;
  Task pop() override;
  Task extract(TaskId id) override;
  void extract_if(TaskFilter matches, std::vector<Task>& out) override;
  [[nodiscard]] std::size_t size() const override { return tasks_.size(); }
  void index(TaskFilter is_wanted) override { index_.emplace(is_wanted); }
  Task extract_indexed(TaskId id) override;
  void set_capacity(std::size_t capacity) override { shape_.capacity = capacity; }

 private:
  using Tasks = std::multimap<int, Task, std::greater<>>;

  Task take(Tasks::iterator entry);

  QueueShape shape_;
  Tasks tasks_;
  std::optional<TaskIndex<Tasks::iterator>> index_;
};

class UserContainer final : public Container {
 public:
  explicit UserContainer(std::unique_ptr<TaskContainer> tasks) : tasks_(std::move(tasks)) {}

  bool try_push(Task& task) override { return tasks_->try_push(task); }
  Task pop() override { return tasks_->pop(); }
  Task extract(TaskId id) override;
  void extract_if(TaskFilter matches, std::vector<Task>& out) override { out = tasks_->extract_if(matches); }
  [[nodiscard]] std::size_t size() const override { return tasks_->size(); }

 private:
  std::unique_ptr<TaskContainer> tasks_;
};

}  // namespace TPE_NAMESPACE::detail
