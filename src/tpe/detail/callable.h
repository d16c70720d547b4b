// What the library accepts as a task's code, and how it calls it.
#pragma once

#include <concepts>
#include <functional>
#include <stop_token>
#include <type_traits>

namespace tpe::detail {

template <class F>
concept TakesStopToken = std::is_invocable_v<std::decay_t<F>&, std::stop_token>;

template <class F>
concept Callable = (TakesStopToken<F> || std::is_invocable_v<std::decay_t<F>&>);

// The token of the run on this thread. Making one allocates, so only callables that take it pay for it.
std::stop_token current_stop_token();

template <class F>
decltype(auto) call(F& callable) {
  if constexpr (TakesStopToken<F>) {
    return std::invoke(callable, current_stop_token());
  } else {
    return std::invoke(callable);
  }
}

template <class F>
using ResultOf = std::remove_cv_t<decltype(detail::call(std::declval<std::decay_t<F>&>()))>;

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

}  // namespace tpe::detail
