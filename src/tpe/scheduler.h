#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include "tpe/detail/compose/series.h"
#include "tpe/detail/compose/time_limit.h"
#include "tpe/detail/compose/timer.h"
#include "tpe/duration.h"
#include "tpe/future.h"
#include "tpe/thread_pool_executor.h"

namespace TPE_NAMESPACE {

// Hands tasks to a pool when they are due, and never early. It has one thread, started by the first timer, and
// others for `within`. If the first start fails, the call throws and nothing is scheduled. Every member is thread-safe,
// and the pool may be destroyed first. A task that the pool refuses ends with the policy's exception, or else is
// cancelled.
class Scheduler {
 public:
  explicit Scheduler(ThreadPoolExecutor& pool);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  // Cancels what is pending. It waits neither for that to come due, nor for tasks that are with the pool.
  ~Scheduler();

  // Tasks with equal deadlines reach the pool in the order of these calls.
  template <detail::Callable F>
  Future<detail::ResultOf<F>> at(std::chrono::steady_clock::time_point time, F&& callable, Priority priority = {}) {
    detail::refuse_if_empty(callable);
    auto timer = std::make_shared<detail::TimerState<detail::ResultOf<F>, std::decay_t<F>>>(std::forward<F>(callable),
                                                                                            queue_, priority);
    timer->start(time);
    return Future<detail::ResultOf<F>>(std::move(timer));
  }

  // In any other unit, the time is rounded up, and one beyond the clock's range never comes.
  template <class Unit, detail::Callable F>
  Future<detail::ResultOf<F>> at(std::chrono::time_point<std::chrono::steady_clock, Unit> time, F&& callable,
                                 Priority priority = {}) {
    return at(detail::TimePoint(Duration(time.time_since_epoch()).nanoseconds()), std::forward<F>(callable), priority);
  }

  template <detail::Callable F>
  Future<detail::ResultOf<F>> after(Duration delay, F&& callable, Priority priority = {}) {
    return at(detail::later_by(std::chrono::steady_clock::now(), delay), std::forward<F>(callable), priority);
  }

  // Only the wait, for `then` or `co_await`.
  Future<void> after(Duration delay) {
    return after(delay, [] {});
  }

  // A series, at a fixed rate or with a fixed delay after each run. The first run is one period away. A run that
  // returns a future lasts until that is done. Runs never overlap, and those that are missed or find the pool saturated
  // are skipped. An exception goes to on_error, and the series goes on. It ends when the future is cancelled or the
  // pool is shut down. A period that is not positive throws std::invalid_argument.
  template <detail::Repeatable F>
  Future<void> every(Duration period, F&& callable, Priority priority = {}) {
    return add_series(series(Repeat::at_fixed_rate, period), std::forward<F>(callable), priority);
  }

  template <detail::Repeatable F>
  Future<void> with_delay(Duration delay, F&& callable, Priority priority = {}) {
    return add_series(series(Repeat::with_fixed_delay, delay), std::forward<F>(callable), priority);
  }

  // The same result, or TimedOut. At the limit it cancels the work with an interrupt, for which it needs no worker, and
  // it is done once that work has stopped. If this throws, the future is left as it was.
  template <class T>
  Future<T> within(Duration limit, Future<T>&& future) {
    detail::FutureAccess::require_valid(future);
    auto limited = std::make_shared<detail::Forwarding<T, detail::TimeLimit>>(limits_);
    limited->start(detail::FutureAccess::core(future), limit);
    (void)detail::FutureAccess::release(std::move(future));
    return Future<T>(std::move(limited));
  }

  // This only says what is wrong.
  template <class T>
  Future<T> within(Duration /*limit*/, const Future<T>& /*future*/) {
    static_assert(detail::never<T>, "tpe: within consumes its future: write within(limit, std::move(future))");
    return {};
  }

  // The timers and limits that are not yet due, and the series that have not ended.
  [[nodiscard]] std::size_t pending() const;

 private:
  using Repeat = detail::Series::Repeat;
  using Schedule = detail::Series::Schedule;

  static Schedule series(Repeat repeat, Duration period);

  template <class F>
  Future<void> add_series(const Schedule& schedule, F&& callable, Priority priority) {
    detail::refuse_if_empty(callable);
    auto timer =
        std::make_shared<detail::SeriesState<std::decay_t<F>>>(std::forward<F>(callable), queue_, schedule, priority);
    timer->start(schedule.due);
    return Future<void>(std::move(timer));
  }

  const std::shared_ptr<detail::TimerQueue> queue_;
  const std::shared_ptr<detail::TimerQueue> limits_;  // apart, since a pool's policy can hold up the other's thread
};

}  // namespace TPE_NAMESPACE
