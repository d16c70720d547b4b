// Run a batch and wait. However these return or throw, no task of the batch is still running or will start: the rest
// are cancelled, with interrupt, and waited for. So the callables may capture locals by reference.
#pragma once

#include <exception>
#include <functional>
#include <initializer_list>
#include <memory>
#include <ranges>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "tpe/detail/future/future_group.h"
#include "tpe/errors.h"
#include "tpe/future.h"
#include "tpe/thread_pool_executor.h"

namespace TPE_NAMESPACE {
namespace detail {

template <class Range>
concept Batch = std::ranges::input_range<Range> && Callable<std::ranges::range_reference_t<Range>>;

template <class Range>
using BatchResult = ResultOf<std::ranges::range_reference_t<Range>>;

// A temporary gives up its callables. Otherwise they are copied, or called where they are if they cannot be.
template <class Range, class Element>
auto make_batch_state(Element&& element) {
  using Result = BatchResult<Range>;
  constexpr bool owns_elements = !std::is_lvalue_reference_v<Range> && !std::ranges::view<Range>;
  if constexpr (owns_elements) {
    return make_future_state<Result>(std::move(element));  // NOLINT(bugprone-move-forwarding-reference)
  } else if constexpr (std::is_constructible_v<std::decay_t<Element>, Element>) {
    return make_future_state<Result>(std::forward<Element>(element));
  } else {
    return make_future_state<Result>(std::ref(element));
  }
}

// For those that there was no time to submit. A range that can be read only once, or that may be endless, is left
// alone.
template <class Iterator, class End>
void refuse_empty_callables([[maybe_unused]] Iterator next, [[maybe_unused]] const End& end) {
  if constexpr (std::forward_iterator<Iterator> && std::same_as<Iterator, End>) {
    for (; next != end; ++next) refuse_if_empty(*next);
  }
}

}  // namespace detail

// Returns a future for each callable, in order, and all done. Those that the time-out cut short are cancelled.
template <detail::Batch Range>
std::vector<Future<detail::BatchResult<Range>>> invoke_all(ThreadPoolExecutor& pool, Range&& callables,
                                                           Duration timeout = forever) {
  detail::Deadline deadline(timeout);
  std::vector<Future<detail::BatchResult<Range>>> futures;
  detail::FutureGroup group(detail::FutureGroup::Untaken::keep);
  for (auto&& callable : callables) {
    const auto state = detail::make_batch_state<Range>(std::forward<decltype(callable)>(callable));
    futures.emplace_back(state);
    if (deadline.has_passed()) {
      state->cancel(false);
    } else {
      group.submit(pool, state, Priority());
    }
  }
  while (group.take_done(deadline)) {
  }
  return futures;
}

// Returns the first success. If all fail it throws the last failure, and at the time-out, TimedOut.
template <detail::Batch Range>
detail::BatchResult<Range> invoke_any(ThreadPoolExecutor& pool, Range&& callables, Duration timeout = forever) {
  using State = detail::FutureState<detail::BatchResult<Range>>;
  auto next = std::ranges::begin(callables);
  const auto end = std::ranges::end(callables);
  if (next == end) throw std::invalid_argument("tpe: invoke_any needs at least one callable");

  detail::Deadline deadline(timeout);
  detail::Deadline now{Duration()};
  detail::FutureGroup group(detail::FutureGroup::Untaken::ignore);
  for (;;) {
    // Looks for a success between submissions, since under caller-runs each may take as long as its task.
    const bool may_submit = next != end && !deadline.has_passed();
    if (const auto done = group.take_done(may_submit ? now : deadline)) {
      try {
        return static_cast<State&>(*done).take();
      } catch (...) {
        if (next == end && group.size() == 0) throw;
      }
    } else if (may_submit) {
      group.submit(pool, detail::make_batch_state<Range>(*next), Priority());
      ++next;
    } else {
      detail::refuse_empty_callables(std::move(next), end);
      throw TimedOut();
    }
  }
}

// The same, for a braced list.
template <class R, class... Token>
std::vector<Future<R>> invoke_all(ThreadPoolExecutor& pool, std::initializer_list<std::function<R(Token...)>> callables,
                                  Duration timeout = forever) {
  return invoke_all(pool, std::ranges::subrange(callables.begin(), callables.end()), timeout);
}

template <class R, class... Token>
R invoke_any(ThreadPoolExecutor& pool, std::initializer_list<std::function<R(Token...)>> callables,
             Duration timeout = forever) {
  return invoke_any(pool, std::ranges::subrange(callables.begin(), callables.end()), timeout);
}

}  // namespace TPE_NAMESPACE
