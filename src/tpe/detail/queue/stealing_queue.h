#pragma once

#include "tpe/detail/queue/buffered_queue.h"
#include "tpe/detail/queue/seat.h"

namespace TPE_NAMESPACE::detail {

// A lane for the tasks from outside, and one for each worker whose tasks submit tasks. A worker takes the newest of its
// own, or else the oldest from outside, or else steals another's oldest. So a worker that has tasks of its own writes
// to nothing that another uses.
//
// To the pool and to BufferedQueue it is one queue like the others. A task stays in one lane until it leaves, any
// worker can take it there, and each answer of `empty` and `pop` is true of all the lanes at one moment.
class StealingQueue final : public BufferedQueue {
 public:
  StealingQueue() : BufferedQueue({QueueShape::Order::stealing, no_limit}) {}
  ~StealingQueue() override;

  // The same as the base's, with push and pop inlined.
  TPE_HOT bool do_offer(Task& task) override { return BufferedQueue::do_offer(task); }
  TPE_HOT bool do_take(WorkerId worker, Run& run, Duration timeout, Task& task) override {
    return BufferedQueue::do_take(worker, run, timeout, task);
  }

  Task extract_next() override;
  Task extract(TaskId id) override;
  void extract_if(TaskFilter matches, std::vector<Task>& out) override;
  void drain(std::vector<Task>& out) override;
  void index(TaskFilter is_wanted) override;
  Task extract_indexed(TaskId id) override;

  [[nodiscard]] bool empty() const override;
  [[nodiscard]] std::size_t size() const override;
  [[nodiscard]] std::uint64_t accepted_count() const override;

 private:
  using End = Lane::End;

  // How many tasks a worker takes from one place before it gives the next place a turn.
  static constexpr int longest_run = 16;

  bool push(Task& task) override;
  bool pop(Task& task) override;

  TPE_OUT_OF_LINE Lane& take_a_lane() TPE_EXCLUDES(lanes_lock_);
  bool pop_own(Seat& seat, Task& task);
  TPE_OUT_OF_LINE bool pop_from_anywhere(Seat& seat, Task& task);
  bool pop_outside(Seat& seat, Task& task);
  bool steal(Seat& seat, Task& task);

  [[nodiscard]] Seat* own_seat() const;
  [[nodiscard]] Lane* own_lane() const;
  template <class Extract>
  Task extract_from_any_lane(Extract extract);

  Lane outside_{End::oldest, nullptr};

  // The list grows only at its head, so reading it takes no lock. It ends with `outside_`.
  alignas(platform::cache_line) Atomic<Lane*> newest_lane_{&outside_};
  TaskFilter is_indexed_ = nullptr;
  Mutex lanes_lock_;  // for adding a lane, and for a sweep; taken before any lane's
};

}  // namespace TPE_NAMESPACE::detail
