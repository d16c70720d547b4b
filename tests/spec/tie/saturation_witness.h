// Tells what happens to the admissions of a threads_first pool, in the words of saturation.py.
//
// That system watches one call of execute. So this records the run, and then replays it once for each call. To the
// follower, thread 0 is the watched call, and each admitted task is a thread of its own.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "tests/spec/tie/follower.h"
#include "tests/spec/tie/probe.h"

namespace tpe::tie {

class SaturationWitness {
 public:
  SaturationWitness(const Probe& probe, const detail::QueueShape& queue);

  void on_access(ThreadNumber thread, Part part, detail::platform::Tap::Use use);
  void on_event(ThreadNumber thread, const detail::event::Any& any);
  void on_rest();

  // Then it has stopped recording, as it may when a faulty pool makes a caller try again without end.
  [[nodiscard]] bool is_full() const { return calls_ == INT8_MAX; }

  // The follower's run must have begun. The last replay, or the first that is lost, is left for the caller to end.
  void replay(Follower& follower) const;

 private:
  using CallNumber = int;
  static constexpr CallNumber no_call = -1;
  static constexpr ThreadNumber the_call = 0;

  // It is for the replay that watches that call, or else for all the other replays.
  struct Entry {
    Sighting sighting;
    CallNumber call = no_call;
    bool is_watched = false;
  };

  struct OpenCall {
    CallNumber number;
    bool was_admitted = false;
  };

  struct RealThread {
    std::vector<OpenCall> calls;  // innermost last
    ThreadNumber held_task = nobody;
    bool is_expiring = false;
  };

  void on(const detail::event::Call& call);
  void on(const detail::event::Return& end);
  void on(const detail::event::Reject& event);
  void on(const detail::event::Admit& event);
  void on(const detail::event::Discharge& event);
  void on(const detail::event::Dequeue& event) { thread_->held_task = move_task(Access::dequeue, event.task); }
  void on(const detail::event::Enqueue& event) { move_task(Access::enqueue, event.task); }
  void on(const detail::event::Withdraw& event) { move_task(Access::remove, event.task); }
  void on(const detail::event::Drain& event) { move_task(Access::remove, event.task); }
  void on(const detail::event::Drop& event) { move_task(Access::remove, event.task); }
  void on(const detail::event::Finish& /*event*/) { let_go_of_task(); }
  void on(const detail::event::Expire& /*event*/) { thread_->is_expiring = true; }
  void on(const auto& /*event*/) {}

  void on_read(Part part);
  void on_store_of_last_read();
  void follow_sizes();
  ThreadNumber move_task(Access access, detail::TaskNumber task);
  void let_go_of_task();

  [[nodiscard]] CallNumber current_call() const;
  [[nodiscard]] Sighting with_counters(Access access, ThreadNumber thread, ThreadNumber other = nobody) const;
  void note_if_watched(Access access, ThreadNumber other = nobody);
  void note_unless_watched(const Sighting& sighting) { entries_.push_back({sighting, current_call()}); }

  const Probe& probe_;
  const bool has_custom_queue_;
  std::vector<Entry> entries_;
  std::map<ThreadNumber, RealThread> threads_;
  RealThread* thread_ = nullptr;  // the one that acts
  std::map<detail::TaskNumber, ThreadNumber> unfinished_;
  CallNumber calls_ = 0;
  int tasks_ = 0;
  int maximum_ = 0;
  int capacity_ = 0;
};

}  // namespace tpe::tie
