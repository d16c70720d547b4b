#include "tpe/detail/compose/time_limit.h"

#include "tpe/detail/compose/timer_queue.h"
#include "tpe/detail/task/errors.h"
#include "tpe/errors.h"

namespace TPE_NAMESPACE::detail {

void TimeLimit::start(const std::shared_ptr<FutureCore>& work, Duration limit) {
  work_ = work;
  own().set_id(work->id());
  const TimePoint due = later_by(std::chrono::steady_clock::now(), limit);
  if (!work->is_done() && !queue_->add(share<Alarm>(*this), due)) call_work_off();
  forward(work);
}

void TimeLimit::ring() noexcept {
  has_rung_.store(true);
  call_work_off();
}

// Nothing would hold the work to its limit any more.
void TimeLimit::abandon() noexcept {
  if (queue_->remove(*this)) call_work_off();
}

void TimeLimit::call_work_off() noexcept {
  if (const std::shared_ptr<FutureCore> work = work_.lock()) work->call_off(queue_->pool.errors());
}

// Work that has ended before the cancel could reach it keeps its outcome.
void TimeLimit::on_input_done(FutureCore& input) noexcept {
  queue_->remove(*this);
  if (!input.is_cancelled() || !has_rung_.load() || !own().refuse_cancels()) return Forwarder::on_input_done(input);
  input.share_sinks_with(own());
  own().finish(make_error<TimedOut>());
}

}  // namespace TPE_NAMESPACE::detail
