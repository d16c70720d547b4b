#include "model/step.h"

namespace tpe::model {
namespace {

using enum Property;

bool is_saturated(const State& s) {
  const int maximum = s.config.sizes.maximum;
  if (s.limits_admissions())
    return std::cmp_greater_equal(s.unfinished.size(), std::int64_t{maximum} + s.config.capacity);
  return s.queue_is_full() && (s.config.threads_first || (s.count() >= maximum && s.workers_in(Phase::idle) == 0));
}

// Whether a caller that is still inside this operation has anything left to wait for.
bool must_wait(const State& s, const Call& call) {
  switch (call.operation) {
    case Operation::await_room: return s.is_open_to(call) && is_saturated(s);
    case Operation::await_idle: return !s.is_idle();
    case Operation::await_termination: return s.run_state != RunState::terminated;
    case Operation::close: return s.workers_in(Phase::running) > 0;
    default: return false;
  }
}

}  // namespace

Verdict obligations(const State& s, Rest rest) {
  Verdict v;
  const int idle = s.workers_in(Phase::idle);
  const int running = s.workers_in(Phase::running);

  v.require_if(!s.workers.empty(), std::cmp_equal(s.workers.size(), idle + running), count_matches_workers,
               "at rest, every worker is counted, registered, and idle or running");
  if (s.run_state >= RunState::stop) {
    v.uphold(s.queue.empty(), stop_drains_the_queue, "at rest from STOP on, the queue is empty");
    v.require_if(running > 0, s.all_running_are_interrupted(), interrupted_after_stop,
                 "at rest in STOP, every task is interrupted");
  }
  if (!s.queue.empty()) {
    v.require(idle == 0, no_stranded_task, "at rest, no worker is idle beside a queued task");
    v.require(running > 0 || s.out_of_threads, no_stranded_task,
              "at rest, a queued task has a worker unless no thread could be started");
  }
  if (s.run_state >= RunState::shutdown && s.is_idle()) {
    v.require(s.run_state == RunState::terminated, shutdown_terminates,
              "at rest, a pool that is shut down and has no work is TERMINATED");
  }
  if (idle > 0) {
    // Not the count: a worker may have gone to sleep for good just before the pool grew around it.
    const int limit = rest == Rest::final ? s.config.sizes.kept_when_idle() : s.config.sizes.maximum;
    v.require(idle <= limit, pool_follows_settings,
              "at rest, no more workers idle than the maximum, or than core once every time-out has fired");
  }
  if (s.config.threads_first) {
    const int unfinished = static_cast<int>(s.unfinished.size());
    v.uphold(std::cmp_less_equal(unfinished - running, s.queue.size()), saturation_is_exact,
             "at rest, only tasks that are queued or running count as unfinished");
    v.uphold(std::cmp_less_equal(unfinished + s.retained - running, s.queue.size()), growth_follows_demand,
             "at rest, only tasks that are queued or running count in the demand");
    v.require_if(!s.queue.empty() && !s.out_of_threads, s.count() >= s.config.sizes.maximum, growth_follows_demand,
                 "at rest, no task waits while the pool could grow");
  }
  for (const Call& call : s.calls) {
    v.require(must_wait(s, call), waiter_is_woken, "at rest, a call is open only if it has cause to wait");
  }
  return v;
}

}  // namespace tpe::model
