#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <stdexcept>
#include <utility>

#include "tpe/detail/future/future_group.h"
#include "tpe/future.h"
#include "tpe/thread_pool_executor.h"

namespace TPE_NAMESPACE {

// Submits tasks and hands back their futures in the order they end. A task that is dropped arrives cancelled. Every
// member is thread-safe. The destructor cancels the rest, with interrupt, and waits for those that are running, so it
// must not be destroyed by one of its own tasks.
template <class T>
class CompletionService {
 public:
  explicit CompletionService(ThreadPoolExecutor& pool) : pool_(pool) {}

  // If the policy throws, nothing is added.
  template <detail::Callable F>
    requires detail::Yields<F, T>
  TaskId submit(F&& callable, Priority priority = {}) {
    const detail::FutureGroup::Member future = detail::make_future_state<T>(std::forward<F>(callable));
    group_.submit(pool_, future, priority);
    return future->id();
  }

  // Throws std::logic_error with nothing pending.
  Future<T> take() {
    std::optional<Future<T>> future = poll(forever);
    if (!future) throw std::logic_error("tpe: take with nothing pending would never return");
    return *std::move(future);
  }

  // Returns nothing at the time-out, or at once with nothing pending.
  std::optional<Future<T>> poll(Duration timeout = Duration()) {
    detail::Deadline deadline(timeout);
    const detail::FutureGroup::Member future = group_.take_done(deadline);
    if (!future) return std::nullopt;
    return Future<T>(std::static_pointer_cast<detail::FutureState<T>>(future));
  }

  // Submitted and not yet taken.
  [[nodiscard]] std::size_t pending() const { return group_.size(); }

  // The cancelled futures still arrive.
  void cancel_all(bool interrupt_if_running) { group_.cancel_all(interrupt_if_running); }

 private:
  ThreadPoolExecutor& pool_;
  detail::FutureGroup group_{detail::FutureGroup::Untaken::discard};
};

}  // namespace TPE_NAMESPACE
