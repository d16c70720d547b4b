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
};

// That many threads, and an unbounded queue.
Options fixed_pool(int threads);

// A thread for each task that finds none waiting; each leaves after a minute without work.
Options cached_pool();

// Tasks run one at a time, in order.
Options single_thread();

}  // namespace TPE_NAMESPACE
