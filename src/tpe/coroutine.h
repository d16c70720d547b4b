// Lets a function that returns a Future be a coroutine, and any coroutine await a Future. tpe.h does not include this.
//
// Such a coroutine starts at once, on its caller. Its future is done when its frame is gone. Cancelling that future
// cancels what the coroutine is awaiting, or interrupts the part that is running, and makes that co_await and every
// later one throw Cancelled.
#pragma once

#include <concepts>
#include <coroutine>
#include <memory>
#include <type_traits>
#include <utility>

#include "tpe/detail/compose/coroutine.h"
#include "tpe/detail/compose/resumption.h"
#include "tpe/future.h"
#include "tpe/thread_pool_executor.h"

namespace TPE_NAMESPACE {
namespace detail {

template <class T>
class CoroutinePromiseBase {
 public:
  Future<T> get_return_object() noexcept { return Future<T>(state_); }
  std::suspend_never initial_suspend() noexcept { return {}; }
  void unhandled_exception() { state_->keep_current_exception(); }

  auto final_suspend() noexcept {
    struct End : std::suspend_always {
      void await_suspend(std::coroutine_handle<> coroutine) noexcept {
        const std::shared_ptr<CoroutineState<T>> state = std::move(promise.state_);
        coroutine.destroy();
        state->end();
      }

      CoroutinePromiseBase& promise;
    };
    return End{{}, *this};
  }

  CoroutineDriver* tpe_driver() noexcept { return state_.get(); }

 protected:
  std::shared_ptr<CoroutineState<T>> state_ = std::make_shared<CoroutineState<T>>();
};

template <class T>
struct CoroutinePromise : CoroutinePromiseBase<T> {
  template <std::convertible_to<T> Value = T>
    requires(!std::is_reference_v<T> || Yields<Value && (*)(), T>)
  void return_value(Value&& value) {
    this->state_->keep_result_of([&]() -> Value&& { return std::forward<Value>(value); });
  }
};

template <>
struct CoroutinePromise<void> : CoroutinePromiseBase<void> {
  void return_void() noexcept {}
};

template <class Promise>
CoroutineDriver* driver_of(std::coroutine_handle<Promise> coroutine) noexcept {
  if constexpr (requires { coroutine.promise().tpe_driver(); }) return coroutine.promise().tpe_driver();
  return nullptr;
}

template <class T>
class FutureAwaiter : public std::suspend_always {
 public:
  explicit FutureAwaiter(Future<T> future) noexcept : future_(std::move(future)) {}

  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> coroutine) {
    driver_ = driver_of(coroutine);
    std::shared_ptr<FutureCore> awaited = FutureAccess::core(future_);
    return !awaited->is_done() && std::make_shared<Resumption>(coroutine, driver_, std::move(awaited))->suspend();
  }

  T await_resume() {
    if (driver_ != nullptr) driver_->after_await(*FutureAccess::core(future_));
    return FutureAccess::take(future_);
  }

 private:
  Future<T> future_;
  CoroutineDriver* driver_ = nullptr;
};

class HopAwaiter : public std::suspend_always {
 public:
  HopAwaiter(PoolRef pool, Priority priority) noexcept : pool_(std::move(pool)), priority_(priority) {}

  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> coroutine) {
    driver_ = driver_of(coroutine);
    hop_ = std::make_shared<Resumption>(coroutine, driver_, pool_, priority_);
    return hop_->suspend();
  }

  void await_resume() {
    if (driver_ != nullptr) driver_->throw_if_cancelled();
    hop_->throw_unless_arrived();
  }

 private:
  PoolRef pool_;
  Priority priority_;
  std::shared_ptr<Resumption> hop_;
  CoroutineDriver* driver_ = nullptr;
};

}  // namespace detail

// Gives what `get` would. The coroutine goes on on the thread that settles the future, or at once if it is done.
template <class T>
detail::FutureAwaiter<T> operator co_await(Future<T>&& future) noexcept {
  return detail::FutureAwaiter<T>(std::move(future));
}

// This only says what is wrong.
template <class T>
detail::FutureAwaiter<T> operator co_await(const Future<T>& /*future*/) noexcept {
  static_assert(detail::never<T>, "tpe: co_await consumes its future: write co_await std::move(future)");
  return detail::FutureAwaiter<T>({});
}

// `co_await resume_on(pool)` goes on as a task of that pool. If the pool refuses or drops it, the co_await throws the
// policy's exception or Cancelled, on the thread that found out.
[[nodiscard]] inline detail::HopAwaiter resume_on(ThreadPoolExecutor& pool, Priority priority = {}) {
  return {detail::PoolRef(pool), priority};
}

}  // namespace TPE_NAMESPACE

template <class T, class... Arguments>
struct std::coroutine_traits<tpe::Future<T>, Arguments...> {
  using promise_type = tpe::detail::CoroutinePromise<T>;
};
