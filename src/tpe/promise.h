#pragma once

#include <concepts>
#include <exception>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "tpe/future.h"

namespace TPE_NAMESPACE {

// The writing end of a future that no task settles. If it is destroyed unset, the future is cancelled. Its members may
// be called from several threads at once. On one that was moved from, they throw std::logic_error.
template <class T>
class Promise {
 public:
  Promise() : state_(std::make_shared<State>()) {}
  Promise(Promise&&) noexcept = default;

  Promise& operator=(Promise&& other) noexcept {
    Promise(std::move(other)).state_.swap(state_);
    return *this;
  }

  ~Promise() {
    if (state_) state_->cancel_if_unstarted();
  }

  // A second call throws std::logic_error.
  [[nodiscard]] Future<T> future() {
    if (state()->has_given_future.exchange(true)) throw std::logic_error("tpe: the promise's future is already taken");
    return Future<T>(state_);
  }

  // These return false, and do nothing, if the future has been cancelled. Setting it twice throws std::logic_error. If
  // making the value throws, the future gets that exception.
  bool set_value()
    requires std::is_void_v<T>
  {
    return settle([](State& /*state*/) {});
  }

  template <class Value = T>
    requires(!std::is_void_v<T> && std::constructible_from<T, Value> &&
             (!std::is_reference_v<T> || detail::Yields<Value && (*)(), T>))
  bool set_value(Value&& value) {
    return settle([&](State& state) { state.keep_result_of([&]() -> Value&& { return std::forward<Value>(value); }); });
  }

  // A null pointer throws std::invalid_argument.
  bool set_exception(std::exception_ptr failure) {
    if (!failure) throw std::invalid_argument("tpe: set_exception needs an exception");
    return settle([](State& /*state*/) {}, std::move(failure));
  }

  // Whether nobody wants the value any more.
  [[nodiscard]] bool is_cancelled() const { return state()->is_cancelled(); }

 private:
  struct State final : detail::FutureState<T> {
    detail::Atomic<bool> has_given_future{false};
    detail::Atomic<bool> is_set{false};
  };

  // A copy: the waiter that we wake may destroy this promise before we return.
  [[nodiscard]] std::shared_ptr<State> state() const {
    if (!state_) throw std::logic_error("tpe: the promise was moved from");
    return state_;
  }

  template <class KeepResult>
  bool settle(KeepResult keep_result, std::exception_ptr failure = nullptr) {
    const std::shared_ptr<State> state = this->state();
    if (state->is_set.exchange(true)) throw std::logic_error("tpe: the promise is already set");
    if (!state->begin_run(nullptr)) return false;
    try {
      keep_result(*state);
    } catch (...) {
      failure = std::current_exception();
    }
    state->finish(std::move(failure));
    return !state->is_cancelled();
  }

  std::shared_ptr<State> state_;
};

}  // namespace TPE_NAMESPACE
