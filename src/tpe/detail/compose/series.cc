#include "tpe/detail/compose/series.h"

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

void Series::on_awaited_done(FutureCore* done) noexcept {
  if (!returned) return end_run_of_series(done);
  follow(std::exchange(returned, nullptr));
}

void Series::end_run_of_series(FutureCore* done) noexcept {
  if (!series_outlives(done)) {
    queue_->remove(*this);
    return finish_like(done);
  }
  if (done != nullptr) done->discard_outcome();
  schedule_.due = next_due();
  if (!queue_->rearm(*this, schedule_.due)) own().finish_as_cancelled();
}

// Only a shutdown ends it. Whatever else went wrong goes to on_error, except a lack of room.
bool Series::series_outlives(FutureCore* done) noexcept {
  const bool has_run = done != nullptr && !done->is_cancelled();
  if (!has_run && queue_->pool.is_shut_down_or_gone()) return false;
  const std::exception_ptr refusal = take_refusal();
  if (const std::exception_ptr failure = has_run ? done->take_failure() : refusal) {
    if (has_run || !is_saturation(failure)) queue_->pool.report_error(own().id(), failure);
  }
  return true;
}

// At a fixed rate, the next time on the grid that has not passed. So missed runs are skipped.
TimePoint Series::next_due() const noexcept {
  const TimePoint now = std::chrono::steady_clock::now();
  if (schedule_.repeat == Repeat::with_fixed_delay) return later_by(now, schedule_.period);
  const TimePoint next = later_by(schedule_.due, schedule_.period);
  if (next >= now) return next;
  const std::chrono::nanoseconds period = schedule_.period.nanoseconds();
  return later_by(now, (period - (now - next) % period) % period);
}

}  // namespace TPE_NAMESPACE::detail
