#include "src/scenario/call_watch.h"

#include <algorithm>

namespace tpe::audit {
namespace {

using enum model::Property;
using model::Kind;
using model::RunState;
using Verb = Op::Verb;

sim::ThreadIndex this_thread() { return sim::Simulation::get().current_thread(); }

model::Sizes asked_for(const Op& op, model::Sizes before) {
  if (op.verb == Verb::resize) return {op.core, op.maximum, before.core_times_out};
  return {before.core, before.maximum, op.flag};
}

}  // namespace

void CallWatch::begin(const Op& op) {
  const model::State& state = checker_.state();
  calls_.push_back({&op, this_thread(), state.run_state, state.config.sizes.core, state.count(),
                    static_cast<int>(state.queue.size())});
}

void CallWatch::end() {
  const OpenCall* call = innermost_of(this_thread());
  const bool changes_sizes = call->op->verb == Verb::resize || call->op->verb == Verb::core_timeout;
  checker_.require_if(changes_sizes, call->has_reconfigured, pool_follows_settings, "a setter changes the sizes");
  if (call->op->verb == Verb::resize) judge_resize(*call);
  calls_.erase(calls_.begin() + (call - calls_.data()));
}

CallWatch::OpenCall* CallWatch::innermost_of(sim::ThreadIndex thread) {
  const auto found = std::ranges::find(calls_.rbegin(), calls_.rend(), thread, &OpenCall::thread);
  return found == calls_.rend() ? nullptr : &*found;
}

void CallWatch::on_time_out(sim::ThreadIndex thread) {
  if (OpenCall* call = innermost_of(thread)) {
    call->has_timed_out = true;
  } else {
    unspent_time_outs_.insert(thread);
  }
}

void CallWatch::on_event(const model::Event& event) {
  for (OpenCall& call : calls_) call.is_alone &= call.thread == event.thread;
  if (OpenCall* call = innermost_of(event.thread)) judge_own_event(*call, event);
  if (event.kind == Kind::time_out && !scenario_.zero_keep_alive) {
    checker_.require(unspent_time_outs_.erase(event.thread) > 0, wait_is_never_early,
                     "a worker times out only once its keep-alive has passed");
  }
}

void CallWatch::judge_own_event(OpenCall& call, const model::Event& event) {
  call.has_failed_to_start |= event.kind == Kind::roll_back && event.flag;
  if (event.kind == Kind::reconfigure) {
    call.has_reconfigured = true;
    checker_.require(event.sizes == asked_for(*call.op, checker_.state().config.sizes), pool_follows_settings,
                     "the new sizes are those that were asked for");
  }
  checker_.require_if(event.kind == Kind::set_capacity, event.capacity == call.op->capacity, pool_follows_settings,
                      "the new capacity is the one that was asked for");
  checker_.uphold(event.kind != Kind::advance || event.flag == (call.op->verb == Verb::drain), drain_accepts_own_tasks,
                  "drain, and no other way of shutting down, lets the pool's own tasks go on submitting");
  if (event.kind == Kind::advance && event.state == RunState::stop && call.op->verb == Verb::close) {
    checker_.require(call.has_timed_out || call.has_failed_to_start, wait_is_never_early,
                     "close stops the pool only once the grace has passed, or no thread can be started");
  }
}

void CallWatch::on_says_it_timed_out() {
  checker_.require(innermost_of(this_thread())->has_timed_out, wait_is_never_early,
                   "a wait gives up only once its time has passed");
}

void CallWatch::judge_resize(const OpenCall& call) {
  const int core = call.op->core;
  const int wanted = std::max(0, std::min({core - call.core_before, core - call.count_before, call.queued_before}));
  const bool is_exact = call.is_alone && !call.has_failed_to_start && call.state_before < RunState::stop;
  checker_.require_if(is_exact && scenario_.deserters == 0 && !scenario_.config.threads_first,
                      checker_.state().count() == call.count_before + wanted, pool_follows_settings,
                      "a raised core starts a worker for each queued task, up to the rise");
}

void CallWatch::on_prestart_result(bool has_started_one) {
  const OpenCall& call = *innermost_of(this_thread());
  const bool has_use_for_one =
      call.state_before == RunState::running || (call.state_before == RunState::shutdown && call.queued_before > 0);
  const bool should_start = has_use_for_one && call.count_before < call.core_before && !call.has_failed_to_start;
  const bool is_right =
      has_started_one == should_start && checker_.state().count() == call.count_before + (should_start ? 1 : 0);
  checker_.require_if(call.is_alone && scenario_.deserters == 0, is_right, pool_follows_settings,
                      "prestart adds one worker exactly if the pool is below core, and says so");
}

}  // namespace tpe::audit
