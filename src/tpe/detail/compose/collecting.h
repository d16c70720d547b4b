#pragma once

#include <cstddef>
#include <exception>
#include <type_traits>
#include <utility>
#include <vector>

#include "tpe/detail/compose/gathering.h"
#include "tpe/future.h"

namespace TPE_NAMESPACE::detail {

// `collect`, apart from its types: a gathering of all, in which the first input with no result calls off the rest.
class Collecting : public Gathering {
 protected:
  Collecting(FutureCore& own, std::size_t inputs) : Gathering(own, Wants::all, inputs) {}

  virtual void take_results() = 0;

 private:
  void inspect(FutureCore& input) noexcept final;
  void conclude() noexcept final;
  void keep_result(std::size_t /*first*/) noexcept final {}

  Atomic<bool> lacks_a_result_{false};
  Atomic<FutureCore*> first_failed_{nullptr};
};

template <class T>
using Collected = std::conditional_t<std::is_void_v<T>, void, std::vector<std::remove_reference_t<T>>>;

template <class T>
class CollectingState final : public FutureState<Collected<T>>, public Collecting {
  static_assert(!std::is_reference_v<T>, "tpe: a vector cannot hold references: use when_all");

 public:
  // It moves from them only if it does not throw.
  explicit CollectingState(std::vector<Future<T>>& inputs)
      : Collecting(*this, inputs.size()), inputs_(std::move(inputs)) {
    for (const Future<T>& input : inputs_) add_input(FutureAccess::core(input));
  }

 private:
  void take_results() override {
    if constexpr (!std::is_void_v<T>) {
      std::vector<T> results;
      results.reserve(inputs_.size());
      for (Future<T>& input : inputs_) results.push_back(FutureAccess::take(input));
      this->keep_result_of([&] { return std::move(results); });
    }
  }

  // This is what reports the later failures.
  void destroy_callable() noexcept override { inputs_ = std::vector<Future<T>>(); }

  std::vector<Future<T>> inputs_;
};

}  // namespace TPE_NAMESPACE::detail
