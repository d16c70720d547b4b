#pragma once

#include <set>
#include <vector>

#include "src/check/checker.h"
#include "src/scenario/scenario.h"

namespace tpe::audit {

// Holds each call to what the scenario asked of it. The model judges only the events that occur, so it cannot see a
// call that does something else, or nothing, or that gives up before its time.
class CallWatch final : Listener {
 public:
  CallWatch(const Scenario& scenario, Checker& checker) : scenario_(scenario), checker_(checker) { checker.add(*this); }

  // All of these concern the current thread's innermost call.
  void begin(const Op& op);
  void end();
  void on_says_it_timed_out();
  void on_prestart_result(bool has_started_one);

 private:
  struct OpenCall {
    const Op* op;
    sim::ThreadIndex thread;
    model::RunState state_before;
    int core_before;
    int count_before;
    int queued_before;
    bool is_alone = true;  // no other thread has had an effect, so the result is exact
    bool has_timed_out = false;
    bool has_failed_to_start = false;
    bool has_reconfigured = false;
  };

  void on_event(const model::Event& event) override;
  void on_time_out(sim::ThreadIndex thread) override;
  void judge_own_event(OpenCall& call, const model::Event& event);
  void judge_resize(const OpenCall& call);
  OpenCall* innermost_of(sim::ThreadIndex thread);

  const Scenario& scenario_;
  Checker& checker_;
  std::vector<OpenCall> calls_;
  std::set<sim::ThreadIndex> unspent_time_outs_;  // of threads that were in no call
};

}  // namespace tpe::audit
