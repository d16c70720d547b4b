#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "tpe/detail/platform/platform.h"
#include "tpe/detail/pool/ctl.h"
#include "tpe/detail/pool/settings.h"
#include "tpe/detail/pool/worker.h"
#include "tpe/detail/queue/work_queue.h"
#include "tpe/detail/sync/signal.h"
#include "tpe/options.h"

namespace tpe::detail {

// The executor behind ThreadPoolExecutor. Its handle, its workers and each call in flight share ownership, so any of
// them may be the last to leave.
//
// Locks are taken in this order: join_lock_, main_lock_, then the queue's or policy_lock_. No user code runs under any
// but the first, except a moving a task, and a TaskContainer.
class Pool : public std::enable_shared_from_this<Pool> {
 public:
  // The algorithm: pool.cc.
  void execute(Task& task);
  std::optional<Refusal> admit(Task& task);  // moves from the task unless it refuses
  void shutdown();
  std::vector<Task> shutdown_now();
  [[nodiscard]] Ctl ctl() const { return ctl_.load(); }

  // Taking tasks back: pool_removal.cc.
  Task take_next();
  bool remove(TaskId id);
  void purge(TaskFilter matches);

  // Waiting: pool_waits.cc.
  std::optional<Refusal> admit_within(Task& task, Duration timeout);
  bool await_idle(Duration timeout);
  bool await_termination(Duration timeout);
  void close();
  std::vector<Task> close(Duration grace);

  // Settings and figures: pool_settings.cc.
  explicit Pool(Options options);
  [[nodiscard]] Settings settings() const { return {sizes_.load(), keep_alive_.load()}; }
  void reconfigure(const std::function<void(Settings&)>& change);
  void set_thread_factory(ThreadFactory factory);
  void set_rejection_policy(RejectionPolicy policy);
  bool prestart_core_thread();
  [[nodiscard]] Stats stats() const;

 private:
  enum class Bound { core, maximum };
  enum class Exit { retired, abrupt };

  struct Spawn {
    enum class Result { added, refused, failed };  // refused: by the state or the bound; failed: no thread to be had
    Result result = Result::refused;
    std::exception_ptr cause{};

    [[nodiscard]] bool added() const { return result == Result::added; }
    [[nodiscard]] bool failed() const { return result == Result::failed; }
  };

  // pool.cc
  std::optional<Refusal> place(Task& task, Spawn& failure);
  std::optional<Refusal> confirm_queued(TaskId id, Task& task, Spawn& failure);
  std::shared_ptr<const RejectionPolicy> count_rejection() TPE_EXCLUDES(policy_lock_);
  Spawn add_helper(Bound bound);
  Spawn add_worker(Task& first_task, Bound bound);
  bool reserve_place(const Task& first_task, Bound bound);
  [[nodiscard]] bool wants_worker(Ctl ctl, const Task& first_task) const;
  Spawn start_worker(WorkerId id, Task& first_task);
  Thread start_thread(const std::shared_ptr<Worker>& worker) TPE_EXCLUDES(main_lock_);
  bool register_worker(WorkerList& entry, Thread& thread, Task& first_task) TPE_EXCLUDES(main_lock_);
  void roll_back(WorkerId id, const Spawn& spawn);
  static void worker_main(Worker& worker, std::uint64_t pool_serial);
  Exit run_worker(Worker& worker);
  bool run_task(Worker& worker, Task& task);
  void settle_interrupt(Worker& worker);
  bool run_between_hooks(Task& task);
  Task get_task(Worker& worker);
  [[nodiscard]] bool is_out_of_work(Ctl ctl) const;
  void exit_worker(Worker& worker, Exit exit);
  Thread deregister(Worker& worker) TPE_EXCLUDES(main_lock_);
  [[nodiscard]] bool needs_replacement(Exit exit) const;
  void advance_to(RunState state) TPE_REQUIRES(main_lock_);
  void interrupt_idle_workers() TPE_REQUIRES(main_lock_);
  void interrupt_one_idle_worker() TPE_EXCLUDES(main_lock_);
  void try_terminate() TPE_EXCLUDES(main_lock_);
  void terminate();

  // pool_removal.cc
  Task withdraw(TaskId id);
  std::exception_ptr drain_into(std::vector<Task>& tasks) TPE_REQUIRES(main_lock_);
  bool drop(Task& task);
  void drop_orphans();
  void after_removal();
  template <class Tasks>
  void dispose_of(Tasks& tasks, std::size_t count);
  void release(std::size_t count) TPE_EXCLUDES(main_lock_);
  void release_own_disposals();

  // pool_errors.cc
  void report_error(TaskId id, const std::exception_ptr& error) noexcept;
  [[nodiscard]] bool has_orphans() const;
  void rescue_orphans();
  void announce_orphans(const Spawn& spawn) noexcept;
  void report_orphans(const Spawn& spawn) noexcept;
  void report_spawn_failure(const char* consequence, const Spawn& spawn) noexcept;

  // pool_waits.cc
  [[nodiscard]] bool is_own_context() const;
  void announce_if_idle() TPE_EXCLUDES(main_lock_);
  [[nodiscard]] bool is_idle() const TPE_REQUIRES(main_lock_);
  bool await_while_rescuing(const std::function<bool()>& goal, Duration timeout);
  Spawn await_termination_or_failed_rescue(Deadline& deadline);
  void join_threads() TPE_EXCLUDES(join_lock_, main_lock_);

  // pool_settings.cc
  Pool(Options& options, const Settings& settings);
  void start_workers_for_queued_tasks(int at_most);
  [[nodiscard]] std::uint64_t completed_count() const TPE_REQUIRES(main_lock_);
  [[nodiscard]] std::uint64_t accepted_count() const TPE_REQUIRES(main_lock_);

  // Fixed at construction.
  const std::uint64_t serial_ = platform::unique_number();
  const std::unique_ptr<WorkQueue> queue_;
  const decltype(Options::before_execute) before_execute_;
  const decltype(Options::after_execute) after_execute_;
  const decltype(Options::terminated) terminated_;
  const decltype(Options::on_error) on_error_;

  // Read without a lock, for every task, and seldom written.
  AtomicCtl ctl_;
  AtomicSizes sizes_;            // written under main_lock_
  Atomic<Duration> keep_alive_;  // written under main_lock_
  Atomic<std::uint64_t> orphanings_{0};
  Signal changed_;  // on termination, idleness, orphans and each deregistration

  alignas(platform::cache_line) mutable Mutex main_lock_;
  WorkerList workers_ TPE_GUARDED_BY(main_lock_);
  Thread last_retired_ TPE_GUARDED_BY(main_lock_);
  std::shared_ptr<const ThreadFactory> thread_factory_ TPE_GUARDED_BY(main_lock_);
  std::size_t largest_pool_size_ TPE_GUARDED_BY(main_lock_) = 0;
  std::uint64_t first_task_count_ TPE_GUARDED_BY(main_lock_) = 0;
  std::uint64_t completed_by_retired_ TPE_GUARDED_BY(main_lock_) = 0;
  std::uint64_t released_count_ TPE_GUARDED_BY(main_lock_) = 0;  // queued, then taken back unrun
  std::uint64_t idle_sightings_ TPE_GUARDED_BY(main_lock_) = 0;

  // Apart from the main lock, since under back-pressure most tasks come this way.
  mutable BriefMutex policy_lock_;
  std::shared_ptr<const RejectionPolicy> rejection_policy_ TPE_GUARDED_BY(policy_lock_);
  std::uint64_t rejected_count_ TPE_GUARDED_BY(policy_lock_) = 0;

  Mutex join_lock_;  // held while joining, so that every caller of close returns after the joins
};

}  // namespace tpe::detail
