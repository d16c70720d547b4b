#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include "src/scenario/checker.h"
#include "src/scenario/stage.h"

namespace tpe::audit {

// Holds each call to what the scenario asked of it. The model judges only the events that occur, so it cannot see a
// call that does something else, or nothing, or that gives up before its time.
class CallWatch final : Listener {
 public:
  CallWatch(const Scenario& scenario, Checker& checker) : scenario_(scenario), checker_(checker) { checker.add(*this); }

  // These three concern the current thread's innermost call.
  void begin(const Op& op) {
    const model::State& state = checker_.state();
    calls_.push_back({&op, simulation().current_thread(), state.run_state, state.config.sizes.core, state.count(),
                      static_cast<int>(state.queue.size())});
  }

  void end(Answer answer) {
    const OpenCall* call = innermost_of(simulation().current_thread());
    const bool changes_sizes = call->op->verb == Verb::resize || call->op->verb == Verb::core_timeout;
    checker_.require_if(changes_sizes, call->has_reconfigured, pool_follows_settings, "a setter changes the sizes");
    if (call->op->verb == Verb::resize) judge_resize(*call);
    if (call->op->verb == Verb::prestart) judge_prestart(*call, answer == Answer::yes);
    judge_wait(*call, answer);
    calls_.erase(calls_.begin() + (call - calls_.data()));
  }

  void on_says_it_timed_out() {
    checker_.require(innermost_of(simulation().current_thread())->has_timed_out, wait_is_never_early,
                     "a wait gives up only once its time has passed");
  }

 private:
  using enum model::Property;
  using Kind = model::Kind;
  using RunState = model::RunState;
  using Verb = Op::Verb;

  struct OpenCall {
    const Op* op;
    engine::ThreadIndex thread;
    model::RunState state_before;
    int core_before;
    int count_before;
    int queued_before;
    bool is_alone = true;  // no other thread has had an effect, so the result is exact
    bool has_timed_out = false;
    bool has_failed_to_start = false;
    bool has_reconfigured = false;
  };

  void on_event(const model::Event& event) override {
    for (OpenCall& call : calls_) call.is_alone &= call.thread == event.thread;
    if (OpenCall* call = innermost_of(event.thread)) judge_own_event(*call, event);
    if (event.kind == Kind::time_out && !scenario_.zero_keep_alive) {
      checker_.require(unspent_time_outs_.erase(event.thread) > 0, wait_is_never_early,
                       "a worker times out only once its keep-alive has passed");
    }
  }

  void on_time_out(engine::ThreadIndex thread) override {
    if (OpenCall* call = innermost_of(thread)) {
      call->has_timed_out = true;
    } else {
      unspent_time_outs_.insert(thread);
    }
  }

  void judge_own_event(OpenCall& call, const model::Event& event) {
    call.has_failed_to_start |= event.had_no_thread;
    if (event.kind == Kind::reconfigure) {
      call.has_reconfigured = true;
      checker_.require(event.sizes == asked_for(*call.op, checker_.state().config.sizes), pool_follows_settings,
                       "the new sizes are those that were asked for");
    }
    checker_.require_if(event.kind == Kind::set_capacity, event.capacity == call.op->capacity, pool_follows_settings,
                        "the new capacity is the one that was asked for");
    checker_.uphold(event.kind != Kind::advance || event.drains == (call.op->verb == Verb::drain),
                    drain_accepts_own_tasks,
                    "drain, and no other way of shutting down, lets the pool's own tasks go on submitting");
    if (event.kind == Kind::advance && event.state == RunState::stop && call.op->verb == Verb::close) {
      checker_.require(call.has_timed_out || call.has_failed_to_start, wait_is_never_early,
                       "close stops the pool only once the grace has passed, or no thread can be started");
    }
  }

  void judge_resize(const OpenCall& call) {
    const int core = call.op->core;
    const int wanted = std::max(0, std::min({core - call.core_before, core - call.count_before, call.queued_before}));
    const bool is_exact = call.is_alone && !call.has_failed_to_start && call.state_before < RunState::stop;
    checker_.require_if(is_exact && scenario_.deserters == 0 && !scenario_.config.threads_first,
                        checker_.state().count() == call.count_before + wanted, pool_follows_settings,
                        "a raised core starts a worker for each queued task, up to the rise");
  }

  void judge_prestart(const OpenCall& call, bool has_started_one) {
    const bool has_use_for_one =
        call.state_before == RunState::running || (call.state_before == RunState::shutdown && call.queued_before > 0);
    const bool should_start = has_use_for_one && call.count_before < call.core_before && !call.has_failed_to_start;
    const bool is_right =
        has_started_one == should_start && checker_.state().count() == call.count_before + (should_start ? 1 : 0);
    checker_.require_if(call.is_alone && scenario_.deserters == 0, is_right, pool_follows_settings,
                        "prestart adds one worker exactly if the pool is below core, and says so");
  }

  void judge_wait(const OpenCall& call, Answer answer) {
    const Verb verb = call.op->verb;
    const bool is_on_worker = checker_.is_worker_thread(call.thread);
    checker_.uphold(verb != Verb::await_idle || is_on_worker == (answer == Answer::logic_error), wait_is_never_early,
                    "await_idle throws inside the pool's own task, and only there");
    const bool has_given_up = (verb == Verb::await_idle || verb == Verb::await_termination) && answer == Answer::no;
    if ((has_given_up && !is_on_worker) || answer == Answer::timed_out || answer == Answer::nothing_in_time)
      on_says_it_timed_out();
  }

  OpenCall* innermost_of(engine::ThreadIndex thread) {
    const auto found = std::ranges::find(calls_.rbegin(), calls_.rend(), thread, &OpenCall::thread);
    return found == calls_.rend() ? nullptr : &*found;
  }

  static model::Sizes asked_for(const Op& op, model::Sizes before) {
    if (op.verb == Verb::resize) return {op.core, op.maximum, before.core_times_out};
    return {before.core, before.maximum, op.flag};
  }

  const Scenario& scenario_;
  Checker& checker_;
  std::vector<OpenCall> calls_;
  std::set<engine::ThreadIndex> unspent_time_outs_;  // of threads that were in no call
};

}  // namespace tpe::audit
