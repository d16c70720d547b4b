// A coroutine lambda reads its captures through its own address, long after its call has returned a future. So a
// callable that returns a future lives on the heap, and if that future is a coroutine's, the coroutine takes it over.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "tpe/detail/task/callable.h"

namespace TPE_NAMESPACE {

template <class T>
class Future;

namespace detail {

template <class T>
inline constexpr bool is_future = false;
template <class T>
inline constexpr bool is_future<Future<T>> = true;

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

struct Keepsake {
  virtual ~Keepsake() = default;
  std::unique_ptr<Keepsake> next;
};

// Moves from `keepsake` only if the future is that of a coroutine which has not ended. Defined in future.h.
template <class T>
void offer_to_coroutine(Future<T>& future, std::unique_ptr<Keepsake>& keepsake) noexcept;

// For one call.
template <class F>
class KeptCallable {
 public:
  template <class Source>
    requires(!std::is_same_v<std::decay_t<Source>, KeptCallable>)
  explicit KeptCallable(Source&& callable)
      : box_(std::make_unique<Box>(std::in_place, std::forward<Source>(callable))) {}

  // `call` gets the callable, and returns what that does.
  template <class Call>
  auto call_by(Call call) {
    auto future = call(static_cast<Box&>(*box_).callable);
    detail::offer_to_coroutine(future, box_);
    return future;
  }

 private:
  struct Box final : Keepsake {
    template <class Source>
    Box(std::in_place_t /*tag*/, Source&& source) : callable(std::forward<Source>(source)) {}
    F callable;
  };

  std::unique_ptr<Keepsake> box_;
};

// The same, for a task.
template <class F>
struct KeptTask : KeptCallable<F> {
  using KeptCallable<F>::KeptCallable;
  ResultOf<F> operator()() {
    return this->call_by([](F& callable) { return detail::call(callable); });
  }
};

template <class F>
using StoredTask = std::conditional_t<is_future<ResultOf<F>>, KeptTask<F>, F>;

}  // namespace detail
}  // namespace TPE_NAMESPACE
