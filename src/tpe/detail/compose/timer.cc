#include "tpe/detail/compose/timer.h"

#include "tpe/detail/compose/timer_queue.h"

namespace TPE_NAMESPACE::detail {

Timer::Timer(FutureCore& own, std::shared_ptr<TimerQueue> queue, Priority priority, Runs runs)
    : Stage(own, queue->heritage, priority, runs), queue_(std::move(queue)) {}

void Timer::start(TimePoint due) {
  if (!queue_->add(share<Alarm>(*this), due)) own().finish_as_cancelled();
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

}  // namespace TPE_NAMESPACE::detail
