// One future for many. Cancelling it cancels them all. A future with no task among them throws std::logic_error.
#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "tpe/detail/compose/collecting.h"
#include "tpe/detail/compose/gathering.h"
#include "tpe/future.h"

namespace TPE_NAMESPACE {

template <class T>
struct WhenAny {
  std::size_t index;  // of the one that was done first
  std::vector<Future<T>> futures;
};

namespace detail {

template <class T, class Result>
class GatheringState final : public FutureState<Result>, public Gathering {
 public:
  explicit GatheringState(std::vector<Future<T>> inputs)
      : Gathering(*this, wants_any ? Wants::any : Wants::all, inputs.size()), inputs_(std::move(inputs)) {
    for (const Future<T>& input : inputs_) add_input(FutureAccess::core(input));
  }

  static Future<Result> gather(std::vector<Future<T>> inputs) {
    auto state = std::make_shared<GatheringState>(std::move(inputs));
    state->start();
    return Future<Result>(std::move(state));
  }

 private:
  static constexpr bool wants_any = std::is_same_v<Result, WhenAny<T>>;

  void keep_result(std::size_t first) noexcept override {
    if constexpr (wants_any) {
      this->keep_result_of([&] { return Result{first, std::move(inputs_)}; });
    } else {
      this->keep_result_of([&] { return std::move(inputs_); });
    }
  }

  std::vector<Future<T>> inputs_;
};

}  // namespace detail

// Done when all of them are, however they ended. Its result is the futures, in their order.
template <class T>
Future<std::vector<Future<T>>> when_all(std::vector<Future<T>>&& futures) {
  return detail::GatheringState<T, std::vector<Future<T>>>::gather(std::move(futures));
}

// Done when one of them is, however it ended. The others go on. An empty list throws std::invalid_argument.
template <class T>
Future<WhenAny<T>> when_any(std::vector<Future<T>>&& futures) {
  if (futures.empty()) throw std::invalid_argument("tpe: when_any needs at least one future");
  return detail::GatheringState<T, WhenAny<T>>::gather(std::move(futures));
}

// The results in their order, or nothing if T is void. The first failure or cancel among them cancels the rest with an
// interrupt, and is the outcome once they have stopped. Later failures go to on_error.
template <class T>
Future<detail::Collected<T>> collect(std::vector<Future<T>>&& futures) {
  for (const Future<T>& future : futures) detail::FutureAccess::require_valid(future);
  auto state = std::make_shared<detail::CollectingState<T>>(futures);
  state->start();
  return Future<detail::Collected<T>>(std::move(state));
}

// These only say what is wrong. Their first parameter keeps them from being taken for `when_all<T>`.
template <int = 0, class T>
Future<std::vector<Future<T>>> when_all(const std::vector<Future<T>>& /*futures*/) {
  static_assert(detail::never<T>, "tpe: when_all consumes its futures: write when_all(std::move(futures))");
  return {};
}

template <int = 0, class T>
Future<WhenAny<T>> when_any(const std::vector<Future<T>>& /*futures*/) {
  static_assert(detail::never<T>, "tpe: when_any consumes its futures: write when_any(std::move(futures))");
  return {};
}

template <int = 0, class T>
Future<detail::Collected<T>> collect(const std::vector<Future<T>>& /*futures*/) {
  static_assert(detail::never<T>, "tpe: collect consumes its futures: write collect(std::move(futures))");
  return {};
}

}  // namespace TPE_NAMESPACE
