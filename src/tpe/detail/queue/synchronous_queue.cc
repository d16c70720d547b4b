#include "tpe/detail/queue/synchronous_queue.h"

#include <utility>

#include "tpe/detail/queue/seat.h"

namespace TPE_NAMESPACE::detail {

// Serves the newest taker, so that the surplus ones are left to reach their keep-alive.
bool SynchronousQueue::do_offer(Task& task) {
  const Lock lock(mutex_);
  Taker* taker = takers_.newest();
  if (taker == nullptr) return false;
  takers_.remove(*taker);
  taker->task = std::move(task);
  ++accepted_count_;
  report(event::HandOff{taker->worker, number_of(taker->task)});
  taker->served.store(true);
  taker->run.parker().unpark();
  return true;
}

bool SynchronousQueue::do_take(WorkerId worker, Run& run, Duration timeout, Task& task) {
  Seat::own().task_ended_at.reset();
  Deadline deadline(timeout);
  Taker self{worker, run};
  // Enlisted before any spin, or an offer made meanwhile would start a thread for nothing.
  const bool is_alone = enlist(self);
  room().notify();
  const auto is_over = [&] { return self.served.load() || run.is_interrupted() || deadline.has_passed(); };
  if (is_alone) platform::spin_briefly(is_over);
  while (!is_over()) run.parker().park(deadline);

  // A task handed over before we get the lock beats the time-out or the interrupt: its caller has been told yes.
  const Lock lock(mutex_);
  if (!self.task) takers_.remove(self);
  task = std::move(self.task);
  return static_cast<bool>(task);
}

// Returns whether no other worker is waiting.
bool SynchronousQueue::enlist(Taker& taker) {
  const Lock lock(mutex_);
  takers_.add(taker);
  return taker.older == nullptr;
}

std::uint64_t SynchronousQueue::accepted_count() const {
  const Lock lock(mutex_);
  return accepted_count_;
}

}  // namespace TPE_NAMESPACE::detail
