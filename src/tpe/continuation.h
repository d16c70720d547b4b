// What happens when a future is done, with no thread waiting for it.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "tpe/detail/compose/continuation.h"
#include "tpe/future.h"
#include "tpe/thread_pool_executor.h"

namespace TPE_NAMESPACE {

// Runs `callable(value)` on the pool, and returns a future of its result, or of the result of the future that it
// returns. A failure or a cancel skips the callable and is passed on. Cancelling the new future cancels what it is
// waiting for. If the pool refuses, it ends with the policy's exception, or else is cancelled.
template <class T>
template <class F>
auto Future<T>::then(ThreadPoolExecutor& pool, F&& callable, Priority priority) && {
  static_assert(detail::Continues<F, T>, "tpe: then needs a callable that takes the future's value");
  if constexpr (detail::Continues<F, T>) {  // or that error would be the first of many
    using Result = typename detail::ReturnOfContinuation<T, std::decay_t<F>>::Result;
    detail::FutureAccess::require_valid(*this);
    detail::refuse_if_empty(callable);
    const std::shared_ptr<detail::FutureCore> input = state_;
    auto next = std::make_shared<detail::ContinuationState<T, std::decay_t<F>>>(*this, std::forward<F>(callable), pool,
                                                                                priority);
    next->start(input);
    return Future<Result>(std::move(next));
  }
}

// Calls `callback(future)` once, whatever the outcome, on the thread that settles it, or at once if it is done. An
// exception from the callback goes to the on_error of that thread's pool, or else to standard error.
template <class T>
template <class F>
void Future<T>::on_done(F&& callback) && {
  static_assert(detail::CallableWith<std::decay_t<F>, Future<T>>,
                "tpe: on_done needs a callable that takes the future");
  detail::refuse_if_empty(callback);
  const std::shared_ptr<detail::FutureCore> future = detail::FutureAccess::core(*this);
  future->listen(std::make_shared<detail::DoneCallback<T, std::decay_t<F>>>(*this, std::forward<F>(callback)));
}

}  // namespace TPE_NAMESPACE
