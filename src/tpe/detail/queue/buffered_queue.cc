#include "tpe/detail/queue/buffered_queue.h"

#include "tpe/detail/queue/seat.h"
#include "tpe/detail/task/finally.h"

namespace TPE_NAMESPACE::detail {

bool BufferedQueue::do_offer(Task& task) {
  const TaskNumber number = number_of(task);
  if (!push(task)) return false;
  report(event::Enqueue{number, platform::thread_locals().gives_way});
  ensure_scout();
  return true;
}

bool BufferedQueue::do_take(WorkerId worker, Run& run, Duration timeout, Task& task) {
  if (!pop_for(worker, task) && !wait_for_task(worker, run, timeout, task)) return false;
  room().notify();
  return true;
}

Task BufferedQueue::extract_next() {
  Task task;
  pop(task);
  return task;
}

bool BufferedQueue::pop_for(WorkerId worker, Task& task) {
  if (!pop(task)) return false;
  report(event::Dequeue{worker, number_of(task)});
  return true;
}

bool BufferedQueue::wait_for_task(WorkerId worker, Run& run, Duration timeout, Task& task) {
  Seat::own().task_ended_at.reset();
  Deadline deadline(timeout);
  bool is_scout = try_claim_scout();
  // A scout stands down however it leaves, even by an exception from the user's container.
  const Finally stand_down([&] {
    if (!is_scout) return;
    has_scout_.store(false);
    if (!empty()) ensure_scout();
  });

  if (is_scout) platform::spin_briefly([&] { return !empty() || run.is_interrupted() || deadline.has_passed(); });
  for (;;) {
    if (pop_for(worker, task)) return true;
    if (run.is_interrupted() || deadline.has_passed()) return false;
    release_spare_memory();
    is_scout = sleep(run, deadline, is_scout);
  }
}

// Returns whether this worker wakes as the scout.
bool BufferedQueue::sleep(Run& run, Deadline& deadline, bool is_scout) {
  Sleeper self{run};
  {
    const Lock lock(sleepers_lock_);
    sleepers_.add(self);
    has_sleepers_.store(true);
    if (is_scout) has_scout_.store(false);
  }
  // An offer that saw no sleeper, or saw us as the scout, has woken nobody.
  if (empty()) {
    while (!self.made_scout.load() && !run.is_interrupted() && !deadline.has_passed()) run.parker().park(deadline);
  }
  const Lock lock(sleepers_lock_);
  if (self.made_scout.load()) return true;
  remove_sleeper(self);
  // Offers that counted on us as the scout may have left several tasks, and we take only one.
  return is_scout && try_claim_scout();
}

bool BufferedQueue::try_claim_scout() { return !has_scout_.load() && !has_scout_.exchange(true); }

void BufferedQueue::ensure_scout() {
  if (has_sleepers_.load() && !has_scout_.load()) wake_scout();
}

// Wakes the newest sleeper, so that the surplus ones are left to reach their keep-alive.
void BufferedQueue::wake_scout() {
  const Lock lock(sleepers_lock_);
  Sleeper* sleeper = sleepers_.newest();
  if (sleeper == nullptr || has_scout_.exchange(true)) return;
  remove_sleeper(*sleeper);
  sleeper->made_scout.store(true);
  sleeper->run.parker().unpark();
}

void BufferedQueue::remove_sleeper(Sleeper& sleeper) {
  sleepers_.remove(sleeper);
  if (sleepers_.newest() == nullptr) has_sleepers_.store(false);
}

}  // namespace TPE_NAMESPACE::detail
