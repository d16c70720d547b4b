#include "tpe/detail/queue/stealing_queue.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "tpe/detail/task/finally.h"

namespace TPE_NAMESPACE::detail {

StealingQueue::~StealingQueue() {
  for (Lane* lane = newest_lane_.load(); lane != &outside_;) delete std::exchange(lane, lane->older);
}

// Null unless this thread is a worker of this queue's pool.
Seat* StealingQueue::own_seat() const {
  Seat* const seat = platform::thread_locals().seat;
  return seat != nullptr && &seat->queue == this ? seat : nullptr;
}

Lane* StealingQueue::own_lane() const {
  const Seat* const seat = own_seat();
  return seat == nullptr ? nullptr : seat->lane;
}

// ---- Push ----

bool StealingQueue::push(Task& task) {
  Seat* const seat = own_seat();
  const bool is_own = seat != nullptr && seat->running_task_of != nullptr && !platform::thread_locals().gives_way;
  if (is_own && seat->lane == nullptr) seat->lane = &take_a_lane();
  (is_own ? *seat->lane : outside_).push(task);
  return true;
}

// One that a former worker has left, if there is any, so there are never more lanes than the pool has had threads at
// once.
Lane& StealingQueue::take_a_lane() {
  const Lock lock(lanes_lock_);
  Lane* const newest = newest_lane_.load();
  for (Lane* lane = newest; lane != nullptr; lane = lane->older) {
    if (!lane->is_taken.load() && !lane->is_taken.exchange(true)) return *lane;
  }
  auto lane = std::make_unique<Lane>(End::newest, newest);
  if (is_indexed_ != nullptr) lane->index(is_indexed_);
  newest_lane_.store(lane.get());
  return *lane.release();
}

// ---- Pop ----

bool StealingQueue::pop(Task& task) {
  Seat& seat = Seat::own();
  return (seat.own_tasks_taken < longest_run && pop_own(seat, task)) || pop_from_anywhere(seat, task);
}

// Tasks from outside get a turn after a run of the worker's own, and a blocked worker's get one after a run of those.
// A task may arrive in a lane that we have just passed, so only `empty` can say that there is none.
bool StealingQueue::pop_from_anywhere(Seat& seat, Task& task) {
  const bool has_own = seat.lane != nullptr && !seat.lane->empty();
  if (!has_own && seat.outside_tasks_taken >= longest_run && steal(seat, task)) return true;
  do {
    if (pop_outside(seat, task) || pop_own(seat, task) || steal(seat, task)) return true;
  } while (!empty());
  return false;
}

bool StealingQueue::pop_own(Seat& seat, Task& task) {
  if (seat.lane == nullptr || !seat.lane->pop(End::newest, task)) return false;
  ++seat.own_tasks_taken;
  return true;
}

bool StealingQueue::pop_outside(Seat& seat, Task& task) {
  seat.own_tasks_taken = 0;
  if (!outside_.pop(End::oldest, task)) return false;
  if (seat.outside_tasks_taken < longest_run) ++seat.outside_tasks_taken;
  return true;
}

// It goes once round the lanes, and begins after the one that it last robbed, so that none is passed over for ever.
bool StealingQueue::steal(Seat& seat, Task& task) {
  seat.outside_tasks_taken = 0;
  Lane* const newest = newest_lane_.load();
  if (newest == &outside_) return false;
  Lane* const last = seat.last_robbed == nullptr ? newest : seat.last_robbed;
  Lane* lane = last;
  do {
    lane = lane->older == &outside_ ? newest : lane->older;
    if (!lane->pop(End::oldest, task)) continue;
    seat.last_robbed = lane;
    return true;
  } while (lane != last);
  return false;
}

// ---- Look ----

// The counters only rise, and every lane's pops are read before any lane's pushes are read again. If the sums are
// equal, all the lanes were empty between the two rounds. One round would miss a task that moved on, as a parent's
// child in another lane. A busy worker asks after each task in some pools, and needs only its own lane for the answer.
bool StealingQueue::empty() const {
  if (const Lane* const own = own_lane(); own != nullptr && !own->empty()) return false;
  std::uint64_t all_popped = 0;
  for (const Lane* lane = newest_lane_.load(); lane != nullptr; lane = lane->older) {
    const std::uint64_t popped = lane->popped();
    if (popped != lane->pushed()) return false;
    all_popped += popped;
  }
  return all_popped == accepted_count();
}

// Each lane is counted at a moment of its own.
std::size_t StealingQueue::size() const {
  std::size_t count = 0;
  for (const Lane* lane = newest_lane_.load(); lane != nullptr; lane = lane->older) {
    const std::uint64_t pushed = lane->pushed();
    count += pushed - std::min(pushed, lane->popped());
  }
  return count;
}

std::uint64_t StealingQueue::accepted_count() const {
  std::uint64_t count = 0;
  for (const Lane* lane = newest_lane_.load(); lane != nullptr; lane = lane->older) count += lane->pushed();
  return count;
}

// ---- Taking tasks out for others ----

Task StealingQueue::extract_next() {
  Task task;
  do {
    for (Lane* lane = newest_lane_.load(); lane != nullptr; lane = lane->older) {
      if (lane->pop(lane->next, task)) return task;
    }
  } while (!empty());
  return task;
}

// A task is most often wanted back by the worker that submitted it.
template <class Extract>
Task StealingQueue::extract_from_any_lane(Extract extract) {
  Lane* const own = own_lane();
  if (Task task = own == nullptr ? Task() : extract(*own)) return task;
  for (Lane* lane = newest_lane_.load(); lane != nullptr; lane = lane->older) {
    if (Task task = lane == own ? Task() : extract(*lane)) return task;
  }
  return {};
}

Task StealingQueue::extract(TaskId id) {
  return extract_from_any_lane([id](Lane& lane) { return lane.extract(id); });
}

Task StealingQueue::extract_indexed(TaskId id) {
  return extract_from_any_lane([id](Lane& lane) { return lane.extract_indexed(id); });
}

void StealingQueue::index(TaskFilter is_wanted) {
  is_indexed_ = is_wanted;
  outside_.index(is_wanted);
}

// It holds every lock, so the tasks leave as one, as from any other queue. Nobody else holds two lanes' locks.
// NOLINTBEGIN(clang-diagnostic-thread-safety-*): the analysis cannot follow a list of locks
void StealingQueue::extract_if(TaskFilter matches, std::vector<Task>& out) {
  prepare_to_hold(out, size());
  const Lock lock(lanes_lock_);
  Lane* const newest = newest_lane_.load();
  for (Lane* lane = newest; lane != nullptr; lane = lane->older) lane->mutex.lock();
  const Finally in_any_case([newest] {
    for (Lane* lane = newest; lane != nullptr; lane = lane->older) lane->end_sweep();
    for (Lane* lane = newest; lane != nullptr; lane = lane->older) lane->mutex.unlock();
  });
  for (Lane* lane = newest; lane != nullptr; lane = lane->older) lane->sweep(matches, out);
}
// NOLINTEND(clang-diagnostic-thread-safety-*)

void StealingQueue::drain(std::vector<Task>& out) {
  out.reserve(size());
  extract_if([](const Task&) { return true; }, out);
}

}  // namespace TPE_NAMESPACE::detail
