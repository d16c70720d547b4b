#pragma once

#include "tpe/detail/queue/work_queue.h"
#include "tpe/detail/sync/waiter_list.h"

namespace TPE_NAMESPACE::detail {

// Stores nothing: an offer succeeds only by handing the task to a worker that is waiting.
class SynchronousQueue final : public WorkQueue {
 public:
  SynchronousQueue() : WorkQueue({QueueShape::Order::fifo, 0}) {}

  bool do_offer(Task& task) override;
  bool do_take(WorkerId worker, Run& run, Duration timeout, Task& task) override;

  Task extract_next() override { return {}; }
  Task extract(TaskId /*id*/) override { return {}; }
  void extract_if(TaskFilter /*matches*/, std::vector<Task>& /*out*/) override {}
  void drain(std::vector<Task>& /*out*/) override {}

  [[nodiscard]] bool empty() const override { return true; }
  [[nodiscard]] std::size_t size() const override { return 0; }
  [[nodiscard]] std::uint64_t accepted_count() const override;

 private:
  struct Taker {
    WorkerId worker;
    Run& run;
    Task task{};
    Atomic<bool> served{false};
    Taker* newer = nullptr;
    Taker* older = nullptr;
  };

  bool enlist(Taker& taker) TPE_EXCLUDES(mutex_);

  mutable Mutex mutex_;
  WaiterList<Taker> takers_ TPE_GUARDED_BY(mutex_);
  std::uint64_t accepted_count_ TPE_GUARDED_BY(mutex_) = 0;
};

}  // namespace TPE_NAMESPACE::detail
