#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <optional>

#include "tpe/duration.h"
#include "tpe/queue.h"
#include "tpe/rejection.h"
#include "tpe/task.h"
#include "tpe/thread.h"

namespace TPE_NAMESPACE {

// Where `execute` puts a task that no worker is free for.
enum class Growth {
  queue_first,    // the JDK's rule: a new worker below core, else the queue, else a new worker up to the maximum
  threads_first,  // an idle worker, else a new one up to the maximum, else the queue
};

// Every member has an initializer, so that naming only some of them draws no warning.
struct Options {
  std::optional<int> core_pool_size{};     // unset: the CPUs this process may use, capped by the maximum
  std::optional<int> maximum_pool_size{};  // unset: core, and at least 1
  Duration keep_alive = std::chrono::seconds(60);
  bool allow_core_thread_timeout = false;
  Queue queue = unbounded_queue();
  ThreadFactory thread_factory = default_thread_factory();
  RejectionPolicy rejection_policy = abort_policy();

  // On the worker, around each task. An exception from either ends that worker, as one from the task does.
  std::function<void(const Task&)> before_execute{};
  std::function<void(const Task&, std::exception_ptr)> after_execute{};

  // Once, on whichever thread ends the pool.
  std::function<void()> terminated{};

  // Gets the errors that have no caller to go to, with TaskId() if no task is at fault. Unset: a line on standard
  // error.
  std::function<void(TaskId, std::exception_ptr)> on_error{};

  // ---- For servers. The defaults are the JDK's behaviour. ----

  Growth growth = Growth::queue_first;
  bool keep_worker_on_error = false;       // a task that throws is reported, and its worker goes on
  bool remove_on_cancel = false;           // a cancelled task gives up its queue slot at once; implied by threads_first
  bool report_uncollected_errors = false;  // an exception whose future is destroyed unread goes to on_error
  bool drain_on_destruction = false;       // the destructor calls drain()
  bool record_timings = false;             // fills the two histograms of metrics()

  // A task that has waited longer does not start. It goes to on_expired, on a worker, or else is destroyed.
  Duration max_queue_time = forever;
  std::function<void(Task)> on_expired{};

  // On each worker's thread, once each. A start that throws counts as a thread that could not be started.
  std::function<void()> on_thread_start{};
  std::function<void()> on_thread_stop{};

  // On the submitting thread. What it returns is run in the task's place, and should call it.
  std::function<Task(Task)> decorate{};
};

// That many threads, and an unbounded queue.
Options fixed_pool(int threads);

// The same with a stealing queue, for tasks that submit tasks.
Options work_stealing_pool(int threads);

// A thread for each task that finds none waiting; each leaves after a minute without work.
Options cached_pool();

// Tasks run one at a time, in order.
Options single_thread();

// Threads as they are needed, up to the maximum, and then a queue of that capacity, which may be 0. All five flags are
// on.
Options server_pool(int maximum_threads, int queue_capacity);

}  // namespace TPE_NAMESPACE
