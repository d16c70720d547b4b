#pragma once

#include <exception>
#include <memory>

#include "tpe/detail/future/future_core.h"
#include "tpe/task.h"
#include "tpe/thread_pool_executor.h"

namespace TPE_NAMESPACE::detail {

// Names a pool that may be destroyed first.
class PoolRef {
 public:
  PoolRef() = default;
  explicit PoolRef(const ThreadPoolExecutor& pool) : pool_(pool.pool_) {}

  // The pool whose task this thread is running, if any.
  static PoolRef of_this_thread();

  // Null once it is gone. In the child of a fork, it is a pool that rejects everything.
  [[nodiscard]] std::shared_ptr<Pool> lock() const;

  [[nodiscard]] bool is_shut_down_or_gone() const noexcept;

  // To its on_error, or to standard error once it is gone.
  void report_error(TaskId id, const std::exception_ptr& error) const noexcept;

  // Both are empty once it is gone.
  [[nodiscard]] std::shared_ptr<const ErrorSink> errors() const noexcept;
  [[nodiscard]] Heritage heritage() const noexcept;
  static Heritage heritage_of(const ThreadPoolExecutor& pool) noexcept;

  // For a task that is done with, while its submitter may be waiting for room.
  void wake_blocked_callers() const noexcept;

 private:
  [[nodiscard]] std::shared_ptr<Pool> lock_if_usable() const noexcept;

  std::weak_ptr<Pool> pool_;
};

}  // namespace TPE_NAMESPACE::detail
