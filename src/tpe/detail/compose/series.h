#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>

#include "tpe/detail/compose/timer.h"

namespace TPE_NAMESPACE::detail {

template <class F>
concept Repeatable = (std::is_invocable_v<std::decay_t<F>&> || std::is_invocable_v<std::decay_t<F>&, std::stop_token>);

// A periodic task, apart from its types.
class Series : public Timer {
 public:
  enum class Repeat : std::uint8_t { at_fixed_rate, with_fixed_delay };

  struct Schedule {
    TimePoint due;
    Repeat repeat;
    Duration period;
  };

 protected:
  Series(FutureCore& own, std::shared_ptr<TimerQueue> queue, const Schedule& schedule, Priority priority)
      : Timer(own, std::move(queue), priority, Runs::many_times), schedule_(schedule) {}

  std::shared_ptr<FutureCore> returned;  // by the latest run, which lasts until that is done

 private:
  [[nodiscard]] bool repeats() const noexcept final { return true; }

  void on_awaited_done(FutureCore* done) noexcept final;
  void end_run_of_series(FutureCore* done) noexcept;
  bool series_outlives(FutureCore* done) noexcept;
  [[nodiscard]] TimePoint next_due() const noexcept;

  Schedule schedule_;
};

template <class F>
class SeriesState final : public FutureState<void>, public Series {
 public:
  template <class Source>
  SeriesState(Source&& callable, std::shared_ptr<TimerQueue> queue, const Schedule& schedule, Priority priority)
      : Series(*this, std::move(queue), schedule, priority), callable_(std::in_place, std::forward<Source>(callable)) {}

 private:
  void run_callable() override {
    if constexpr (is_future<ResultOf<F>>) {
      returned = FutureAccess::release(detail::call(*callable_));
    } else {
      keep_result_of(*callable_);
    }
  }

  void destroy_callable() noexcept override {
    destroy_as_sequel(callable_);
    drop_context();
  }

  std::optional<F> callable_;
};

}  // namespace TPE_NAMESPACE::detail
