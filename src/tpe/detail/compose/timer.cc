#include "tpe/detail/compose/timer.h"

#include "tpe/detail/compose/timer_queue.h"
#include "tpe/rejection.h"

namespace TPE_NAMESPACE::detail {
namespace {

bool is_saturation(const std::exception_ptr& refusal) noexcept {
  try {
    std::rethrow_exception(refusal);
  } catch (const RejectedExecution& rejected) {
    return rejected.reason() == RejectReason::saturated;
  } catch (...) {
    return false;
  }
}

}  // namespace

Timer::Timer(FutureCore& own, std::shared_ptr<TimerQueue> queue, const Schedule& schedule, Priority priority)
    : Stage(own, queue->pool, priority, schedule.repeat == Repeat::never ? Runs::once : Runs::many_times),
      queue_(std::move(queue)),
      schedule_(schedule) {}

void Timer::start() {
  if (!queue_->add(share<Alarm>(*this), schedule_.due)) own().finish_as_cancelled();
}

// Each run of a series is a task of its own.
void Timer::ring() noexcept { start_job(queue_->pool, repeats() ? TaskAccess::new_id() : own().id()); }

// Whoever takes a waiting timer out of the queue finishes it. One that is with the pool is finished by its job.
void Timer::on_cancel(bool interrupt_if_running) noexcept {
  queue_->remove(*this) ? own().finish_as_cancelled() : Stage::on_cancel(interrupt_if_running);
}

// If another cancel has come first, it may not have reached the queue yet.
void Timer::abandon() noexcept {
  if (!own().cancel(false) && queue_->remove(*this)) own().finish_as_cancelled();
}

void Timer::on_awaited_done(FutureCore* done) noexcept {
  if (!repeats()) return finish_like(done);
  if (!returned) return end_run_of_series(done);
  follow(std::exchange(returned, nullptr));
}

void Timer::end_run_of_series(FutureCore* done) noexcept {
  if (!series_outlives(done)) {
    queue_->remove(*this);
    return finish_like(done);
  }
  if (done != nullptr) done->discard_outcome();
  schedule_.due = next_due();
  if (!queue_->rearm(*this, schedule_.due)) own().finish_as_cancelled();
}

// Only a shutdown ends it. Whatever else went wrong goes to on_error, except a lack of room.
bool Timer::series_outlives(FutureCore* done) noexcept {
  const bool has_run = done != nullptr && !done->is_cancelled();
  if (!has_run && queue_->pool.is_shut_down_or_gone()) return false;
  const std::exception_ptr refusal = take_refusal();
  if (const std::exception_ptr failure = has_run ? done->take_failure() : refusal) {
    if (has_run || !is_saturation(failure)) queue_->pool.report_error(own().id(), failure);
  }
  return true;
}

// At a fixed rate, the next time on the grid that has not passed. So missed runs are skipped.
TimePoint Timer::next_due() const noexcept {
  const TimePoint now = std::chrono::steady_clock::now();
  if (schedule_.repeat == Repeat::with_fixed_delay) return later_by(now, schedule_.period);
  const TimePoint next = later_by(schedule_.due, schedule_.period);
  if (next >= now) return next;
  const std::chrono::nanoseconds period = schedule_.period.nanoseconds();
  return later_by(now, (period - (now - next) % period) % period);
}

}  // namespace TPE_NAMESPACE::detail
