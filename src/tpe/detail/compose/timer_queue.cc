#include "tpe/detail/compose/timer_queue.h"

#include <exception>
#include <stdexcept>

namespace TPE_NAMESPACE::detail {
namespace {

constexpr std::chrono::milliseconds patience_with_ringers{1};

}  // namespace

bool TimerQueue::add(std::shared_ptr<Alarm> timer, TimePoint due) {
  if (!origin_.is_this_library()) refuse_other_library("scheduler");
  if (!origin_.is_this_process()) {
    throw std::logic_error(
        "tpe: this scheduler was inherited across a fork, and its thread stayed in the parent process");
  }
  {
    const Lock lock(mutex_);
    if (is_closed_) return false;
    if (!thread_.joinable()) start_thread();
    heap_.push(std::move(timer), due);
    if (!would_oversleep(due)) return true;
  }
  parker_.unpark();
  return true;
}

bool TimerQueue::rearm(Alarm& timer, TimePoint due) noexcept {
  {
    const Lock lock(mutex_);
    if (timer.place_in_heap == Alarm::nowhere) return false;
    timer.is_with_pool = false;
    heap_.set_due(timer, due);
    if (!would_oversleep(due)) return true;
  }
  parker_.unpark();
  return true;
}

bool TimerQueue::would_oversleep(TimePoint due) {
  if (due >= wakes_at_) return false;
  wakes_at_ = TimePoint::min();
  return true;
}

bool TimerQueue::remove(Alarm& timer) noexcept {
  if (!origin_.is_this_process()) return true;  // the lock may be held for ever, and no timer will fire
  const Lock lock(mutex_);
  if (timer.place_in_heap == Alarm::nowhere) return false;
  heap_.remove(timer);
  return !timer.is_with_pool;
}

std::size_t TimerQueue::size() const {
  if (!origin_.is_this_process()) return 0;
  const Lock lock(mutex_);
  return heap_.size();
}

// ---- The thread ----

void TimerQueue::start_thread() {
  thread_ = platform::Thread::start([self = shared_from_this()] { self->serve(); }, "tpe-timers", 0);
}

void TimerQueue::serve() {
  platform::wake_this_thread_punctually();
  const Run::Scope scope(run_);
  for (;;) {
    const TimePoint now = std::chrono::steady_clock::now();
    std::shared_ptr<Alarm> timer;
    TimePoint wakes_at;
    {
      const Lock lock(mutex_);
      if (is_closed_) return;
      if (rings_ == Rings::elsewhere && heap_.next_due() <= now && leave_to_ringers(now)) {
        wakes_at = wakes_at_ = ringers_are_stuck_at_;
      } else {
        timer = take_due(now);
        wakes_at = wakes_at_ = timer ? TimePoint::min() : heap_.next_due();
      }
    }
    timer ? timer->ring() : sleep_towards(wakes_at, now);
  }
}

// Waking takes time, and so does the worker's waking afterwards. So the thread sets its alarm a little early, and spins
// through whatever is left of that.
void TimerQueue::sleep_towards(TimePoint due, TimePoint now) {
  if (due != TimePoint::max() && due - now > platform::time_to_wake()) {
    due -= platform::time_to_wake();
  } else if (due != TimePoint::max()) {
    platform::spin_briefly([due] { return std::chrono::steady_clock::now() >= due; });
  }
  Deadline deadline(due);
  if (!deadline.has_passed()) parker_.park(deadline);
}

// A burst needs only one, so another is started only if none has taken an alarm for a while. Returns false if there is
// no thread to be had.
bool TimerQueue::leave_to_ringers(TimePoint now) noexcept try {
  if (active_ringers_ > 0 && now < ringers_are_stuck_at_) return true;
  ringers_.remove_if([](platform::Thread& ringer) { return ringer.join_if_ended(); });
  std::list<platform::Thread> ringer(1);
  ringer.front() = platform::Thread::start([self = shared_from_this()] { self->ring_what_is_due(); }, "tpe-limits", 0);
  ringers_.splice(ringers_.end(), ringer);
  ++active_ringers_;
  ringers_are_stuck_at_ = now + patience_with_ringers;
  return true;
} catch (const std::exception&) {
  return false;
}

void TimerQueue::ring_what_is_due() {
  for (;;) {
    const TimePoint now = std::chrono::steady_clock::now();
    std::shared_ptr<Alarm> alarm;
    {
      const Lock lock(mutex_);
      alarm = take_due(now);
      if (!alarm) return void(--active_ringers_);
      ringers_are_stuck_at_ = now + patience_with_ringers;
    }
    alarm->ring();
  }
}

std::shared_ptr<Alarm> TimerQueue::take_due(TimePoint now) {
  if (heap_.next_due() > now) return nullptr;
  std::shared_ptr<Alarm> timer = heap_.first();
  timer->is_with_pool = true;
  timer->repeats() ? heap_.set_due(*timer, TimePoint::max()) : heap_.remove(*timer);
  return timer;
}

// ---- Closing ----

void TimerQueue::close() noexcept {
  if (!origin_.is_this_process()) return;
  platform::Thread thread;
  std::list<platform::Thread> ringers;
  {
    const Lock lock(mutex_);
    is_closed_ = true;
    thread = std::move(thread_);
    ringers.swap(ringers_);
  }
  while (const std::shared_ptr<Alarm> timer = any_timer()) timer->abandon();
  for (platform::Thread& ringer : ringers) {
    if (!ringer.is_this_thread()) ringer.join();
  }
  if (!thread.joinable() || thread.is_this_thread()) return;
  run_.interrupt();
  parker_.unpark();
  thread.join();
}

std::shared_ptr<Alarm> TimerQueue::any_timer() {
  const Lock lock(mutex_);
  return heap_.size() == 0 ? nullptr : heap_.last();
}

}  // namespace TPE_NAMESPACE::detail
