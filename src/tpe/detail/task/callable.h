// What the library accepts as a task's code, and how it calls it.
#pragma once

#include <concepts>
#include <functional>
#include <stop_token>
#include <type_traits>
#include <utility>

#include "tpe/detail/platform/namespace.h"

namespace TPE_NAMESPACE::detail {

// A task runs once, so one that can be called only as an rvalue will do.
template <class F, class... Arguments>
concept CallableWith = (std::is_invocable_v<F&, Arguments...> || std::is_invocable_v<F, Arguments...>);

template <class F>
concept Callable = (CallableWith<std::decay_t<F>, std::stop_token> || CallableWith<std::decay_t<F>>);

// The token of the run on this thread. Making one allocates, so only callables that take it pay for it.
std::stop_token current_stop_token();

template <class F, class... Arguments>
decltype(auto) call_with(F& callable, Arguments&&... arguments) {
  using As = std::conditional_t<std::is_invocable_v<F&, Arguments...>, F&, F&&>;
  return std::invoke(static_cast<As>(callable), std::forward<Arguments>(arguments)...);
}

template <class F>
decltype(auto) call(F& callable) {
  if constexpr (CallableWith<F, std::stop_token>) {
    return detail::call_with(callable, current_stop_token());
  } else {
    return detail::call_with(callable);
  }
}

template <class F>
using ResultOf = std::remove_cv_t<decltype(detail::call(std::declval<std::decay_t<F>&>()))>;

// Whether a future of T can hold F's result. A reference must not be bound to a temporary.
template <class F, class T>
concept Yields =
    (std::is_void_v<T> ||
     (std::is_convertible_v<ResultOf<F>, T> &&
      (!std::is_reference_v<T> || (std::is_reference_v<ResultOf<F>> &&
                                   std::is_convertible_v<std::add_pointer_t<ResultOf<F>>, std::add_pointer_t<T>>))));

template <class F>
bool is_null(const F& /*callable*/) noexcept {
  return false;
}

template <class F>
  requires std::is_pointer_v<F>
bool is_null(const F& function) noexcept {
  return function == nullptr;
}

template <class Signature>
bool is_null(const std::function<Signature>& function) noexcept {
  return !function;
}

}  // namespace TPE_NAMESPACE::detail
