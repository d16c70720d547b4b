#pragma once

#include <chrono>
#include <concepts>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "tpe/future.h"
#include "tpe/metrics.h"
#include "tpe/options.h"
#include "tpe/stats.h"
#include "tpe/task.h"

namespace TPE_NAMESPACE {

namespace detail {
class PoolRef;
}

// Every member is thread-safe, and may be called from the pool's own tasks, hooks, policy and thread factory. Bad
// arguments throw std::invalid_argument and change nothing.
class ThreadPoolExecutor {
 public:
  // Starts no thread.
  explicit ThreadPoolExecutor(Options options = {});
  ThreadPoolExecutor(const ThreadPoolExecutor&) = delete;
  ThreadPoolExecutor& operator=(const ThreadPoolExecutor&) = delete;

  // Calls close(), or drain() if the options ask for that.
  ~ThreadPoolExecutor();

  // Gives the task to a new worker while there are fewer than core; else to the queue; else to a new worker while there
  // are fewer than the maximum; else to the rejection policy. If this throws, no worker runs the task.
  TPE_HOT void execute(Task task);
  void execute(Task task, Priority priority);

  // Returns false instead of calling the policy. Moves from the task only on success.
  bool try_execute(Task&& task);

  // Like execute, but the result or exception goes to the future. If the task is dropped, the future is cancelled.
  template <detail::Callable F>
  Future<detail::ResultOf<F>> submit(F&& callable, Priority priority = {}) {
    auto state = detail::make_future_state<detail::ResultOf<F>>(std::forward<F>(callable));
    execute(detail::FutureCore::make_task(state, priority));
    return Future<detail::ResultOf<F>>(std::move(state));
  }

  // Returns nothing, and destroys the callable, instead of calling the policy.
  template <detail::Callable F>
  std::optional<Future<detail::ResultOf<F>>> try_submit(F&& callable, Priority priority = {}) {
    auto state = detail::make_future_state<detail::ResultOf<F>>(std::forward<F>(callable));
    if (!try_execute(detail::FutureCore::make_task(state, priority))) return std::nullopt;
    return Future<detail::ResultOf<F>>(std::move(state));
  }

  // Waits for a moment when nothing accepted is queued or running, and returns false at the time-out. The pool stays
  // open. Inside the pool's own tasks, hooks or factory it throws std::logic_error.
  bool await_idle(Duration timeout = forever);

  // Rejects new tasks; those already accepted still run. Does not wait.
  void shutdown();

  // Also interrupts running tasks, and returns the queued ones in the order they would have run. Does not wait.
  std::vector<Task> shutdown_now();

  // Returns false at the time-out. Inside the pool's own tasks, hooks or factory it returns is_terminated() at once.
  bool await_termination(Duration timeout = forever);

  // Shuts down, waits, and joins every thread, ignoring interrupts. Inside the pool's own tasks, hooks or factory it
  // only shuts down.
  void close();

  // The same, with a shutdown_now once `grace` has passed. Returns the tasks that never ran.
  std::vector<Task> close(Duration grace);

  // Like close(), but the pool's own tasks may go on submitting until none is left. Other callers are rejected at once.
  void drain();

  // Whether the caller is one of this pool's workers.
  [[nodiscard]] bool running_in_this_thread() const;

  [[nodiscard]] bool is_shutdown() const;
  [[nodiscard]] bool is_terminating() const;  // shut down and not yet terminated
  [[nodiscard]] bool is_terminated() const;

  [[nodiscard]] int core_pool_size() const;
  [[nodiscard]] int maximum_pool_size() const;
  [[nodiscard]] std::chrono::nanoseconds keep_alive() const;
  [[nodiscard]] bool allows_core_thread_timeout() const;
  [[nodiscard]] int queue_capacity() const;  // 0 for a synchronous queue, and `unlimited` for a custom one

  void set_core_pool_size(int core);
  void set_maximum_pool_size(int maximum);
  void resize(int core, int maximum);  // both at once, so their order cannot matter
  void set_keep_alive(Duration keep_alive);
  void allow_core_thread_timeout(bool allow);
  void set_queue_capacity(int capacity);  // of a built-in queue that stores tasks; lowering it drops nothing
  void set_thread_factory(ThreadFactory factory);
  void set_rejection_policy(RejectionPolicy policy);

  // Start core workers ahead of their tasks, and return whether or how many. A failure to start one goes to on_error.
  bool prestart_core_thread();
  int prestart_all_core_threads();

  // Takes a queued task out and destroys it. Returns false if it is not in the queue.
  bool remove(TaskId id);

  // Frees the queue slots of tasks whose futures are cancelled.
  void purge_cancelled();

  [[nodiscard]] Stats stats() const;
  [[nodiscard]] Metrics metrics() const;

 private:
  friend class detail::PoolRef;

  // Calls work through their own reference, because a task may have this handle destroyed before the call returns.
  [[nodiscard]] std::shared_ptr<detail::Pool> pool() const;

  std::shared_ptr<detail::Pool> pool_;
};

}  // namespace TPE_NAMESPACE
