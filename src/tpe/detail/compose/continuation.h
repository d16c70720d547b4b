#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>

#include "tpe/detail/compose/stage.h"
#include "tpe/detail/task/finally.h"
#include "tpe/future.h"

namespace TPE_NAMESPACE::detail {

// `then`, apart from its types. It waits for its input, and then for its job. Whichever has no result ends it.
class Continuation : public Stage {
 public:
  void start(const std::shared_ptr<FutureCore>& input) noexcept { follow(input); }

 protected:
  Continuation(FutureCore& own, const ThreadPoolExecutor& pool, Priority priority)
      : Stage(own, PoolRef::heritage_of(pool), priority), pool_(pool) {}

  void on_awaited_done(FutureCore* done) noexcept override;

 private:
  const PoolRef pool_;
  bool has_started_job_ = false;
};

// A continuation whose callable returns a future, for which it waits last.
//
// If that is another round, all have the same result. So each passes the next one up to the first, which keeps their
// captures: what a round has started may still use them. Only in a loop, where the same callable comes round again and
// again, does it let the older ones go.
class Round : public Continuation {
 protected:
  using Continuation::Continuation;

  virtual void keep_result_of_returned_future() = 0;
  [[nodiscard]] virtual const void* type_of_callable() const noexcept = 0;

  // Before the callable is destroyed, since they may refer to it.
  void drop_later_rounds() noexcept;

  std::shared_ptr<FutureCore> returned;

 private:
  Round* as_round_of_loop() noexcept final { return this; }
  [[nodiscard]] bool has_returned_future() const noexcept final { return returned != nullptr; }
  void on_awaited_done(FutureCore* done) noexcept final;
  void follow_or_pass_up() noexcept;
  void take_over_from(Round& round) noexcept;
  void keep_rounds(std::shared_ptr<Round> newest) noexcept;
  void let_go_of_round_like(const Round& round) noexcept;
  void on_returned_future_done(FutureCore& done) noexcept;

  std::shared_ptr<Round> kept_;  // the newest round that it keeps; in such a round, the one before it
  int rounds_kept_ = 0;
  bool follows_returned_future_ = false;
  Atomic<bool> is_later_round_{false};  // another round is waiting for this one, for the same result
  bool has_passed_up_ = false;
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

template <class T, class F>
using ReturnOfContinuation =
    Unwrapped<std::remove_cv_t<decltype(detail::continue_with(std::declval<F&>(), std::declval<Future<T>&>()))>>;

template <class T, class F, class Result>
class PlainContinuationState final : public FutureState<Result>, public Continuation {
 public:
  template <class Source>
  PlainContinuationState(Future<T>& input, Source&& callable, const ThreadPoolExecutor& pool, Priority priority)
      : Continuation(*this, pool, priority),
        callable_(std::in_place, std::forward<Source>(callable)),
        input_(std::move(input)) {}

 private:
  void run_callable() override {
    this->keep_result_of([this]() -> Result { return continue_with(*callable_, input_); });
  }

  void destroy_callable() noexcept override {
    input_ = {};
    destroy_as_sequel(callable_);
    drop_context();
  }

  std::optional<F> callable_;
  Future<T> input_;
};

template <class T, class F, class Result>
class RoundState final : public FutureState<Result>, public Round {
 public:
  template <class Source>
  RoundState(Future<T>& input, Source&& callable, const ThreadPoolExecutor& pool, Priority priority)
      : Round(*this, pool, priority),
        callable_(std::in_place, std::forward<Source>(callable)),
        input_(std::move(input)) {}

 private:
  static constexpr bool keeps_value = std::is_object_v<T>;
  static inline char type_tag = 0;
  struct Nothing {};

  void run_callable() override {
    if constexpr (keeps_value) {
      wait_for(detail::call_with_value(*callable_, std::move(value_.emplace(FutureAccess::take(input_)))));
    } else {
      wait_for(continue_with(*callable_, input_));
    }
  }

  void wait_for(Future<Result> future) {
    FutureAccess::require_valid(future);
    returned = FutureAccess::release(std::move(future));
  }

  [[nodiscard]] const void* type_of_callable() const noexcept override { return &type_tag; }

  void keep_result_of_returned_future() override {
    this->keep_result_of([this]() -> Result { return static_cast<FutureState<Result>&>(*returned).take(); });
  }

  // Not before the returned future is done: if the callable is a coroutine, its captures and its argument are in use
  // until then.
  void destroy_callable() noexcept override {
    drop_later_rounds();
    if constexpr (keeps_value) destroy_as_sequel(value_);
    input_ = {};
    destroy_as_sequel(callable_);
    drop_context();
  }

  std::optional<F> callable_;
  Future<T> input_;
  [[no_unique_address]] std::conditional_t<keeps_value, std::optional<T>, Nothing> value_;
};

template <class T, class F, class Return = ReturnOfContinuation<T, F>>
using ContinuationState = std::conditional_t<Return::is_future, RoundState<T, F, typename Return::Result>,
                                             PlainContinuationState<T, F, typename Return::Result>>;

// `on_done`, apart from its types.
class DoneCall : public Callback {
 protected:
  explicit DoneCall(FutureCore& future);

  virtual void call_and_destroy_callback() = 0;

 private:
  void call() noexcept final;

  const TaskId id_;
  Context context_;
};

template <class T, class F>
class DoneCallback final : public DoneCall {
 public:
  template <class Source>
  DoneCallback(Future<T>& future, Source&& callback)
      : DoneCall(*FutureAccess::core(future)),
        callback_(std::in_place, std::forward<Source>(callback)),
        future_(std::move(future)) {}

 private:
  static constexpr bool returns_future =
      is_future<std::remove_cv_t<decltype(detail::call_with(std::declval<F&>(), std::declval<Future<T>>()))>>;

  void call_and_destroy_callback() override {
    const Finally in_any_case([this] {
      future_ = {};
      callback_.reset();
    });
    const auto call_back = [this](F& callback) -> decltype(auto) {
      return detail::call_with(callback, std::move(future_));
    };
    if constexpr (returns_future) {
      (void)callback_->call_by(call_back);
    } else {
      (void)call_back(*callback_);
    }
  }

  std::optional<std::conditional_t<returns_future, KeptCallable<F>, F>> callback_;
  Future<T> future_;
};

}  // namespace TPE_NAMESPACE::detail
