#pragma once

#include <memory>

#include "tpe/detail/queue/buffered_queue.h"
#include "tpe/detail/queue/containers.h"

namespace TPE_NAMESPACE::detail {

// Any container behind one lock.
class LockedQueue final : public BufferedQueue {
 public:
  // Throws std::invalid_argument if the container already holds tasks: no worker would have been started for them.
  LockedQueue(QueueShape queue_shape, std::unique_ptr<Container> tasks);

  Task extract(TaskId id) override { return extract_by(&Container::extract, id); }
  void extract_if(TaskFilter matches, std::vector<Task>& out) override;
  void drain(std::vector<Task>& out) override;
  void index(TaskFilter is_wanted) override;
  Task extract_indexed(TaskId id) override { return extract_by(&Container::extract_indexed, id); }
  void set_capacity(std::size_t capacity, const std::function<void()>& on_set) override;

  [[nodiscard]] bool empty() const override { return size() == 0; }
  [[nodiscard]] std::size_t size() const override { return size_.load(); }
  [[nodiscard]] std::uint64_t accepted_count() const override;

 private:
  bool push(Task& task) override;
  bool pop(Task& task) override;
  Task extract_by(Task (Container::*find)(TaskId), TaskId id);
  template <class Extract>
  void extract_many(std::vector<Task>& out, Extract extract);

  mutable Mutex mutex_;
  const std::unique_ptr<Container> tasks_ TPE_GUARDED_BY(mutex_);
  std::uint64_t accepted_count_ TPE_GUARDED_BY(mutex_) = 0;
  Atomic<std::size_t> size_{0};  // our own count, so that reading it takes no lock and calls no user code
};

}  // namespace TPE_NAMESPACE::detail
