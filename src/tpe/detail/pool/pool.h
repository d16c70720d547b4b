#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "tpe/detail/platform/library.h"
#include "tpe/detail/platform/platform.h"
#include "tpe/detail/pool/admission.h"
#include "tpe/detail/pool/backlog.h"
#include "tpe/detail/pool/ctl.h"
#include "tpe/detail/pool/hooks.h"
#include "tpe/detail/pool/pins.h"
#include "tpe/detail/pool/recovery.h"
#include "tpe/detail/pool/rejector.h"
#include "tpe/detail/pool/server/server.h"
#include "tpe/detail/pool/settings.h"
#include "tpe/detail/pool/start_result.h"
#include "tpe/detail/pool/task_counts.h"
#include "tpe/detail/pool/task_runner.h"
#include "tpe/detail/pool/waiters.h"
#include "tpe/detail/pool/worker_set.h"
#include "tpe/detail/pool/worker_threads.h"
#include "tpe/detail/queue/lane.h"
#include "tpe/detail/queue/work_queue.h"
#include "tpe/options.h"

namespace TPE_NAMESPACE::detail {

// Reports the refusal, and returns it.
TPE_OUT_OF_LINE Refusal refuse(const Task& task, RejectReason reason, std::exception_ptr cause = nullptr);

// The executor behind ThreadPoolExecutor: the ctl word, the settings, and the JDK's algorithm. Everything else is a
// part that owns its state. The handle, the workers and each call in flight share ownership, so any of them may be the
// last.
//
// Locks are taken in this order: the counts', the main lock, the queue's. No other is held while one is taken, except
// that a Signal's comes last. No user code runs under any, except moving a task, and a TaskContainer.
class Pool : public std::enable_shared_from_this<Pool> {
 public:
  enum class Bound { core, maximum };
  enum class Exit { retired, abrupt };
  enum class OwnTasks { are_rejected_too, may_submit };

  explicit Pool(Options options);

  // ---- For ThreadPoolExecutor ----

  void execute(Task& task);
  std::optional<Refusal> accept_or_refuse(Task& task);  // moves from the task unless it refuses
  void shutdown(OwnTasks own_tasks = OwnTasks::are_rejected_too);
  std::vector<Task> shutdown_now();
  void reconfigure(const std::function<void(Settings&)>& change);
  void set_queue_capacity(int capacity);
  bool prestart_core_thread();
  bool remove(TaskId id);
  void purge(TaskFilter matches);
  Task take_next();

  [[nodiscard]] Ctl ctl() const { return ctl_.load(); }
  [[nodiscard]] Settings settings() const { return {sizes_.load(), keep_alive_.load()}; }
  [[nodiscard]] Sizes sizes() const { return sizes_.load(); }
  [[nodiscard]] int queue_capacity() const { return queue_capacity_.load(); }
  [[nodiscard]] Stats stats() const;

  // ---- For the parts ----

  std::optional<Refusal> try_to_accept(Task& task, StartResult& failure);
  std::optional<Refusal> confirm_queued(TaskId id, Task& task, StartResult& failure);
  [[nodiscard]] TPE_OUT_OF_LINE Refusal refuse_as_full_or_shut(const Task& task) const;
  [[nodiscard]] bool accepts_tasks(Ctl ctl) const;
  TPE_OUT_OF_LINE StartResult add_helper(Bound bound);
  void run_worker(Worker& worker);
  TPE_OUT_OF_LINE void exit_worker(Worker& worker, Exit exit);
  TPE_OUT_OF_LINE Task withdraw(TaskId id);
  bool drop(Task task);
  void drop_spent_tasks(Lane& lane);

  WorkQueue& queue() { return *queue_; }
  Hooks& hooks() { return hooks_; }
  Waiters& waiters() { return waiters_; }
  WorkerThreads& threads() { return threads_; }
  Recovery& recovery() { return recovery_; }
  Rejector& rejector() { return rejector_; }
  TaskCounts& counts() { return counts_; }
  Server* server() { return server_.get(); }

  Pins pins;
  const Origin origin{};
  const bool drains_on_destruction;
  BacklogSlot backlog;

 private:
  Pool(Options& options, const Settings& settings);

  TPE_OUT_OF_LINE StartResult add_worker(Task& first_task, Bound bound);
  bool reserve_worker(const Task& first_task, Bound bound);
  [[nodiscard]] bool wants_worker(Ctl ctl, const Task& first_task) const;
  StartResult start_worker(WorkerId id, Task& first_task);
  bool register_worker(Worker& worker, Task& first_task) TPE_EXCLUDES(workers_.main_lock);
  void roll_back(WorkerId id, const StartResult& start);
  TPE_HOT Exit run_tasks(Worker& worker);
  bool run_task(Worker& worker, Task& task);
  void clear_interrupt_unless_stopping(Worker& worker);
  Task get_task(Worker& worker);
  [[nodiscard]] bool is_out_of_work(Ctl ctl) const;
  [[nodiscard]] bool needs_replacement(Exit exit) const;
  void advance_to(RunState state, OwnTasks own_tasks = OwnTasks::are_rejected_too) TPE_REQUIRES(workers_.main_lock);
  void try_terminate() TPE_EXCLUDES(workers_.main_lock);
  void start_workers_for_queued_tasks(int at_most);
  bool tidy_after_drain(Ctl ctl) TPE_EXCLUDES(workers_.main_lock);
  void on_tasks_removed(std::span<const Task> tasks);

  // Read for every task, and seldom written. The settings are written under the main lock.
  const std::unique_ptr<WorkQueue> queue_;
  AtomicCtl ctl_;
  AtomicSizes sizes_;
  Atomic<Duration> keep_alive_;
  Atomic<int> queue_capacity_;
  Atomic<bool> is_draining_{false};
  Hooks hooks_;
  const std::unique_ptr<Server> server_;  // null with the default options
  const Admission admission_{server_.get()};
  const TaskRunner runner_{hooks_, server_.get()};

  WorkerSet workers_;
  TaskCounts counts_{workers_, *queue_};
  alignas(platform::cache_line) Waiters waiters_{*this, *queue_, counts_};  // read after every task
  WorkerThreads threads_;
  Recovery recovery_{*this};
  Rejector rejector_;
};

}  // namespace TPE_NAMESPACE::detail
