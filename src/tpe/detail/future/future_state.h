// The typed parts of a submitted task: its result and its callable. They share one allocation with the core.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "tpe/detail/future/future_core.h"
#include "tpe/detail/task/callable.h"
#include "tpe/detail/task/kept_callable.h"
#include "tpe/detail/task/sequel.h"

namespace TPE_NAMESPACE::detail {

template <class T>
class FutureState : public FutureCore {
 public:
  ~FutureState() override { FutureState::destroy_result(); }

  // Once done, and only once.
  T take() {
    consume();
    if constexpr (std::is_reference_v<T>) {
      return static_cast<T>(*result_);
    } else if constexpr (!std::is_void_v<T>) {
      T result(std::move(*result_));
      result_.reset();
      return result;
    }
  }

  // Once it is done with a result, which stays where it is.
  decltype(auto) peek() const {
    if constexpr (std::is_reference_v<T>) return static_cast<T>(*result_);
    if constexpr (std::is_object_v<T>) return *result_;
  }

  template <class F>
  void keep_result_of(F&& callable) {
    if constexpr (std::is_void_v<T>) {
      (void)detail::call(callable);
    } else if constexpr (std::is_reference_v<T>) {
      T result = detail::call(callable);
      result_ = std::addressof(result);
    } else {
      result_.emplace(detail::call(callable));
    }
  }

 private:
  void destroy_result() noexcept override {
    if constexpr (std::is_object_v<T>) destroy_as_sequel(result_);
  }

  struct Nothing {};
  using Unowned = std::conditional_t<std::is_void_v<T>, Nothing, std::add_pointer_t<T>>;
  [[no_unique_address]] std::conditional_t<std::is_object_v<T>, std::optional<T>, Unowned> result_{};
};

template <class T, class F>
class SubmittedCall final : public FutureState<T> {
 public:
  template <class Source>
  SubmittedCall(std::in_place_t /*tag*/, Source&& callable)
      : callable_(std::in_place, std::forward<Source>(callable)) {}

 private:
  void call_and_keep_result() override { this->keep_result_of(*callable_); }
  void destroy_callable() noexcept override { destroy_as_sequel(callable_); }

  std::optional<StoredTask<F>> callable_;
};

template <class F>
void refuse_if_empty(const F& callable) {
  if (is_null(callable)) throw std::invalid_argument("tpe: the callable is empty");
}

template <class T, class F>
std::shared_ptr<FutureState<T>> make_future_state(F&& callable) {
  refuse_if_empty(callable);
  return std::make_shared<SubmittedCall<T, std::decay_t<F>>>(std::in_place, std::forward<F>(callable));
}

}  // namespace TPE_NAMESPACE::detail
