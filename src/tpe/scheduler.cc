#include "tpe/scheduler.h"

#include <stdexcept>

#include "tpe/detail/compose/timer_queue.h"

namespace TPE_NAMESPACE {

Scheduler::Scheduler(ThreadPoolExecutor& pool)
    : queue_(std::make_shared<detail::TimerQueue>(detail::PoolRef(pool), detail::TimerQueue::Rings::here)),
      limits_(std::make_shared<detail::TimerQueue>(detail::PoolRef(pool), detail::TimerQueue::Rings::elsewhere)) {}

Scheduler::~Scheduler() {
  limits_->close();
  queue_->close();
}

std::size_t Scheduler::pending() const { return queue_->size() + limits_->size(); }

Scheduler::Schedule Scheduler::series(Repeat repeat, Duration period) {
  if (period <= Duration()) throw std::invalid_argument("tpe: the period of a series must be positive");
  return {detail::later_by(std::chrono::steady_clock::now(), period), repeat, period};
}

}  // namespace TPE_NAMESPACE
