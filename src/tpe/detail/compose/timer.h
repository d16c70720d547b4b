#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "tpe/detail/compose/alarm.h"
#include "tpe/detail/compose/stage.h"
#include "tpe/detail/future/future_state.h"
#include "tpe/future.h"

namespace TPE_NAMESPACE::detail {

// A delayed task, apart from its types.
class Timer : public Stage, public Alarm {
 public:
  // Throws if there is no memory or no thread, and then nothing is scheduled.
  void start(TimePoint due);

 protected:
  Timer(FutureCore& own, std::shared_ptr<TimerQueue> queue, Priority priority, Runs runs);

  const std::shared_ptr<TimerQueue> queue_;

 private:
  void ring() noexcept final;
  void abandon() noexcept final;
  void on_cancel(bool interrupt_if_running) noexcept final;
  void on_awaited_done(FutureCore* done) noexcept override { finish_like(done); }
};

template <class T, class F>
class TimerState final : public FutureState<T>, public Timer {
 public:
  template <class Source>
  TimerState(Source&& callable, std::shared_ptr<TimerQueue> queue, Priority priority)
      : Timer(*this, std::move(queue), priority, Runs::once),
        callable_(std::in_place, std::forward<Source>(callable)) {}

 private:
  void run_callable() override { this->keep_result_of(*callable_); }

  void destroy_callable() noexcept override {
    destroy_as_sequel(callable_);
    drop_context();
  }

  std::optional<StoredTask<F>> callable_;
};

}  // namespace TPE_NAMESPACE::detail
