#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>

#include "tpe/detail/compose/alarm.h"
#include "tpe/detail/compose/stage.h"
#include "tpe/detail/future/future_state.h"
#include "tpe/duration.h"
#include "tpe/future.h"

namespace TPE_NAMESPACE::detail {

template <class F>
concept Repeatable = (std::is_invocable_v<std::decay_t<F>&> || std::is_invocable_v<std::decay_t<F>&, std::stop_token>);

// A delayed or periodic task, apart from its types.
class Timer : public Stage, public Alarm {
 public:
  enum class Repeat : std::uint8_t { never, at_fixed_rate, with_fixed_delay };

  struct Schedule {
    TimePoint due;
    Repeat repeat = Repeat::never;
    Duration period{};
  };

  // Throws if there is no memory or no thread, and then nothing is scheduled.
  void start();

 protected:
  Timer(FutureCore& own, std::shared_ptr<TimerQueue> queue, const Schedule& schedule, Priority priority);

 private:
  void ring() noexcept final;
  void abandon() noexcept final;
  [[nodiscard]] bool repeats() const noexcept final { return schedule_.repeat != Repeat::never; }

  void on_cancel(bool interrupt_if_running) noexcept final;
  void on_awaited_done(FutureCore* done) noexcept final;
  void end_run_of_series(FutureCore* done) noexcept;
  bool series_outlives(FutureCore* done) noexcept;
  [[nodiscard]] TimePoint next_due() const noexcept;

  const std::shared_ptr<TimerQueue> queue_;
  Schedule schedule_;
};

// A timer that fires once has the callable's result, whatever that is. A series has none, and a run of it lasts until
// the future that it returns, if it does, is done.
template <class T, class F>
class TimerState final : public FutureState<T>, public Timer {
 public:
  template <class Source>
  TimerState(Source&& callable, std::shared_ptr<TimerQueue> queue, const Schedule& schedule, Priority priority)
      : Timer(*this, std::move(queue), schedule, priority), callable_(std::in_place, std::forward<Source>(callable)) {}

 private:
  static constexpr bool runs_return_futures = std::is_void_v<T> && is_future<ResultOf<F>>;

  void run_callable() override {
    if constexpr (runs_return_futures) {
      returned = FutureAccess::release(detail::call(*callable_));
    } else {
      this->keep_result_of(*callable_);
    }
  }

  void destroy_callable() noexcept override {
    destroy_as_sequel(callable_);
    drop_context();
  }

  std::optional<std::conditional_t<runs_return_futures, F, StoredTask<F>>> callable_;
};

}  // namespace TPE_NAMESPACE::detail
