#pragma once

#include <concepts>
#include <cstdint>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "tpe/detail/compose/loop.h"
#include "tpe/thread_pool_executor.h"

namespace TPE_NAMESPACE {
namespace detail {

template <class Index, class Body>
class LoopOf final : public Loop {
 public:
  LoopOf(ThreadPoolExecutor& pool, Index first, Index last, Body& body)
      : Loop(pool, static_cast<std::uint64_t>(last) - static_cast<std::uint64_t>(first)), first_(first), body_(body) {}

 private:
  [[nodiscard]] Index at(std::uint64_t offset) const {
    return static_cast<Index>(static_cast<std::uint64_t>(first_) + offset);
  }

  void run_range(std::uint64_t begin, std::uint64_t end) override {
    Body& body = body_;
    for (Index index = at(begin), last = at(end); index < last; ++index) (void)body(static_cast<Index>(index));
  }

  const Index first_;
  Body& body_;
};

}  // namespace detail

// Calls `body(i)` for each i from `first` up to but not including `last`, on the caller and on the pool's workers at
// once. It never waits for the queue and never calls the rejection policy, so it may be nested, and on a pool that is
// full or shut down the caller does it all. The first exception stops the rest, and is rethrown once they have stopped.
// A negative bound beside an unsigned one throws std::invalid_argument.
template <std::integral First, std::integral Last, std::invocable<std::common_type_t<First, Last>> Body>
void parallel_for(ThreadPoolExecutor& pool, First first, Last last, Body&& body) {
  using Index = std::common_type_t<First, Last>;
  if (std::is_unsigned_v<Index> && (std::cmp_less(+first, 0) || std::cmp_less(+last, 0))) {
    throw std::invalid_argument("tpe: one bound of parallel_for is negative, and the other is unsigned");
  }
  detail::refuse_if_empty(body);
  if (std::cmp_greater_equal(+first, +last)) return;
  detail::LoopOf<Index, std::remove_reference_t<Body>>(pool, static_cast<Index>(first), static_cast<Index>(last), body)
      .run();
}

}  // namespace TPE_NAMESPACE
