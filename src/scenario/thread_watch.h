#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "src/scenario/checker.h"
#include "src/scenario/stage.h"

namespace tpe::audit {

// The rules on how many threads and stacks the pool keeps.
class ThreadWatch final : Listener {
 public:
  ThreadWatch(const Scenario& scenario, Checker& checker) : scenario_(scenario), checker_(checker) {
    checker.add(*this);
  }

  void on_thread(Stage::ThreadMoment moment) {
    using Moment = Stage::ThreadMoment;
    switch (moment) {
      case Moment::wanted: return require_ended_threads_joined();
      case Moment::has_no_stack: return checker_.note("(no room for a stack)");
      case Moment::deserts: return checker_.note("(ends without calling its body)");
      case Moment::begins_exit: ++lingering_; return require_ended_threads_joined();
      case Moment::ends_exit: --lingering_; return;
    }
  }

 private:
  using enum model::Property;

  void on_event(const model::Event& event) override {
    if (event.kind != model::Kind::reserve && event.kind != model::Kind::deregister) return;
    if (event.kind == model::Kind::deregister && checker_.is_worker_thread(event.thread)) leavers_.insert(event.thread);
    for (const engine::ThreadIndex thread : leavers_) {
      if (simulation().has_ended(thread) && !joined_.contains(thread)) due_to_join_[event.thread].push_back(thread);
    }
  }

  void on_join(engine::ThreadIndex thread) override { joined_.insert(thread); }

  void on_rest() override {
    const bool is_exact = checker_.live_worker_threads() == checker_.state().count() + lingering_;
    checker_.require_if(!leavers_.empty(), is_exact, threads_are_bounded,
                        "at rest, every live thread has a worker or is in its own exit code");
    checker_.uphold(is_exact, count_matches_workers, "at rest, the live worker threads are those that are counted");
  }

  // A start that lacks room, and close, may each have claimed a thread and not yet joined it.
  void require_ended_threads_joined() {
    const auto due = due_to_join_.extract(simulation().current_thread());
    if (!due || scenario_.stacks > 0 || checker_.state().run_state == model::RunState::terminated) return;
    checker_.require(std::ranges::all_of(due.mapped(), [this](engine::ThreadIndex t) { return joined_.contains(t); }),
                     threads_are_bounded,
                     "whoever starts a worker, or leaves, joins the workers' threads that had ended by then");
  }

  const Scenario& scenario_;
  Checker& checker_;
  int lingering_ = 0;
  std::set<engine::ThreadIndex> leavers_;
  std::set<engine::ThreadIndex> joined_;
  std::map<engine::ThreadIndex, std::vector<engine::ThreadIndex>> due_to_join_;  // by the thread that must see to it
};

}  // namespace tpe::audit
