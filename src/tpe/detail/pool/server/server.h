#pragma once

#include <memory>
#include <optional>
#include <span>

#include "tpe/detail/future/future_core.h"
#include "tpe/detail/pool/server/admissions.h"
#include "tpe/detail/pool/server/timings.h"
#include "tpe/detail/pool/settings.h"
#include "tpe/detail/pool/start_result.h"
#include "tpe/detail/pool/worker.h"
#include "tpe/detail/queue/work_queue.h"
#include "tpe/options.h"

namespace TPE_NAMESPACE::detail {

// The options for servers that change a task's way through the pool. A pool that uses none of them has no Server, and
// the JDK has nothing like it.
//
// Under threads_first, the queue has no limit of its own. A task is admitted if fewer than maximum + capacity are
// unfinished; then it is queued; and then a worker is added if there are fewer workers than the demand. Whoever could
// upset that last rule applies it again afterwards: a caller, a new worker, one that is retained or leaves, and a
// resize.
class Server final : public FutureOwner {
 public:
  // Null if the options need none. Moves what it uses out of them.
  static std::unique_ptr<Server> make(Pool& pool, Options& options);
  static std::unique_ptr<WorkQueue> queue_for(const Options& options, std::unique_ptr<WorkQueue> given);

  Server(Pool& pool, Options& options);

  [[nodiscard]] bool is_threads_first() const { return is_threads_first_; }
  [[nodiscard]] bool decorates() const { return static_cast<bool>(decorator_.decorate); }
  [[nodiscard]] std::shared_ptr<const Decorator> decorator() const;
  [[nodiscard]] TPE_OUT_OF_LINE Heritage heritage() const;

  // ---- For the algorithm ----

  TPE_OUT_OF_LINE TPE_HOT std::optional<Refusal> try_to_accept(Task& task, StartResult& failure);
  [[nodiscard]] int workers_wanted(const Sizes& sizes) const;
  TPE_OUT_OF_LINE void grow_if_needed();

  // Returns false if the task has expired instead.
  TPE_OUT_OF_LINE TPE_HOT bool may_start(Worker& worker, Task& task);
  TPE_OUT_OF_LINE TPE_HOT bool run(Worker& worker, Task& task);

  TPE_OUT_OF_LINE void on_removed(std::span<const Task> tasks);
  void add_to(Metrics& metrics) const;

 private:
  class TaskDuty;

  void on_finished(TaskId id) noexcept override;
  void on_nothing_left_to_run(TaskId id) noexcept override;

  std::optional<Refusal> accept_threads_first(Task& task, StartResult& failure);
  std::optional<Refusal> queue_and_grow(Task& task, StartResult& failure);
  bool offer_or_discharge(Task& task, StartResult& failure);
  [[nodiscard]] Refusal refuse_for_lack_of_room(const Task& task, const StartResult& failure) const;
  StartResult try_to_grow();
  void grow_as_caller(StartResult& failure);
  void watch_future_of(const Task& task);
  void discharge_and_retain(TaskId id, FutureCore* future);
  void finish(TaskId id, FutureCore* future);
  void wake_blocked_caller();
  TPE_OUT_OF_LINE void expire(Worker& worker, Task& task);

  Pool& pool_;
  const bool is_threads_first_;
  const bool watches_futures_;
  const bool keeps_worker_on_error_;
  const bool reports_uncollected_errors_;
  const Duration max_queue_time_;
  const std::function<void(Task)> on_expired_;
  const Decorator decorator_;
  const std::unique_ptr<Timings> timings_;
  const bool needs_times_ = timings_ != nullptr || max_queue_time_ != forever;

  Admissions admissions_{pool_};
  Atomic<std::uint64_t> expired_count_{0};
};

}  // namespace TPE_NAMESPACE::detail
