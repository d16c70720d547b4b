#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>

#include "tpe/detail/compose/stage.h"
#include "tpe/future.h"

namespace TPE_NAMESPACE::detail {

// `then`, apart from its types. It waits for its input, then for its job, and then for the future that the callable
// returned, if it did. Whichever of them has no result ends it.
class Continuation : public Stage {
 public:
  void start(const std::shared_ptr<FutureCore>& input) noexcept { follow(input); }

 protected:
  Continuation(FutureCore& own, PoolRef pool, Priority priority) noexcept
      : Stage(own, priority), pool_(std::move(pool)) {}

  // Null unless the callable has returned a future.
  virtual std::shared_ptr<FutureCore> returned_future() noexcept { return nullptr; }
  virtual void keep_result_of_returned_future() {}

 private:
  enum class Awaiting : std::uint8_t { input, job, returned_future };

  void on_awaited_done(FutureCore* done) noexcept final;
  void on_returned_future_done(FutureCore& done) noexcept;

  const PoolRef pool_;
  Awaiting awaiting_ = Awaiting::input;
};

template <class F, class T>
concept Continues =
    ((std::is_void_v<T> && Callable<F>) ||
     (!std::is_void_v<T> && (CallableWith<std::decay_t<F>, T> || CallableWith<std::decay_t<F>, std::stop_token, T>)));

template <class F, class Value>
decltype(auto) call_with_value(F& callable, Value&& value) {
  if constexpr (CallableWith<F, Value>) {
    return detail::call_with(callable, std::forward<Value>(value));
  } else {
    return detail::call_with(callable, current_stop_token(), std::forward<Value>(value));
  }
}

template <class F, class T>
decltype(auto) continue_with(F& callable, Future<T>& input) {
  if constexpr (std::is_void_v<T>) {
    return detail::call(callable);
  } else if constexpr (std::is_reference_v<T>) {
    return detail::call_with_value(callable, FutureAccess::take(input));
  } else {
    // It returns by value, since a reference might point into the input, which is gone by then.
    return [&] { return detail::call_with_value(callable, FutureAccess::take(input)); }();
  }
}

template <class Returned>
struct Unwrapped {
  using Result = Returned;
  static constexpr bool is_future = false;
};

template <class T>
struct Unwrapped<Future<T>> {
  using Result = T;
  static constexpr bool is_future = true;
};

template <class T, class F>
using ReturnOfContinuation =
    Unwrapped<std::remove_cv_t<decltype(detail::continue_with(std::declval<F&>(), std::declval<Future<T>&>()))>>;

template <class T, class F, class Result = typename ReturnOfContinuation<T, F>::Result>
class ContinuationState final : public FutureState<Result>, public Continuation {
 public:
  template <class Source>
  ContinuationState(Future<T>& input, Source&& callable, PoolRef pool, Priority priority)
      : Continuation(*this, std::move(pool), priority),
        callable_(std::in_place, std::forward<Source>(callable)),
        input_(std::move(input)) {}

 private:
  static constexpr bool returns_future = ReturnOfContinuation<T, F>::is_future;
  static constexpr bool keeps_value = returns_future && std::is_object_v<T>;
  struct Nothing {};

  void run_callable() override {
    if constexpr (keeps_value) {
      returned_ = detail::call_with_value(*callable_, std::move(value_.emplace(FutureAccess::take(input_))));
      FutureAccess::require_valid(returned_);
    } else if constexpr (returns_future) {
      returned_ = continue_with(*callable_, input_);
      FutureAccess::require_valid(returned_);
    } else {
      this->keep_result_of([this]() -> Result { return continue_with(*callable_, input_); });
    }
  }

  std::shared_ptr<FutureCore> returned_future() noexcept override {
    if constexpr (returns_future) {
      if (returned_.valid()) return FutureAccess::core(returned_);
    }
    return nullptr;
  }

  void keep_result_of_returned_future() override {
    if constexpr (returns_future) this->keep_result_of([this]() -> Result { return FutureAccess::take(returned_); });
  }

  // Not before the returned future is done: if the callable is a coroutine, its captures and its argument are in use
  // until then.
  void destroy_callable() noexcept override {
    returned_ = {};
    if constexpr (keeps_value) value_.reset();
    input_ = {};
    callable_.reset();
  }

  std::optional<F> callable_;
  Future<T> input_;
  [[no_unique_address]] std::conditional_t<returns_future, Future<Result>, Nothing> returned_;
  [[no_unique_address]] std::conditional_t<keeps_value, std::optional<T>, Nothing> value_;
};

// `on_done`.
template <class T, class F>
class DoneCallback final : public Callback {
 public:
  template <class Source>
  DoneCallback(Future<T>& future, Source&& callback)
      : callback_(std::forward<Source>(callback)), future_(std::move(future)) {}

 private:
  void call() noexcept override {
    const TaskId id = future_.id();
    try {
      (void)detail::call_with(callback_, std::move(future_));
    } catch (...) {
      PoolRef::of_this_thread().report_error(id, std::current_exception());
    }
  }

  F callback_;
  Future<T> future_;
};

}  // namespace TPE_NAMESPACE::detail
