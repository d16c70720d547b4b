#include "src/scenario/ledger.h"

#include <algorithm>

namespace tpe::audit {
namespace {

using enum model::Property;
using Result = TaskRecord::Result;
using Policy = TaskRecord::Policy;

sim::Simulation& simulation() { return sim::Simulation::get(); }

}  // namespace

void TaskRecord::await_release(detail::OnInterrupt on_interrupt) {
  detail::Deadline never(forever);
  released.await([this] { return is_released.load(); }, never, on_interrupt);
}

void TaskRecord::release() {
  is_released.store(true);
  released.notify();
}

Ledger::Ledger(const Scenario& scenario, Checker& checker) : scenario_(scenario), checker_(checker) {
  for (const Op* op : all_ops(scenario)) {
    for (const TaskSpec& spec : op->tasks) {
      records_.emplace_back(spec, op->verb, records_.size() + 1);
      if (checker.is_recording()) checker.history().task_names.push_back(spec.name);
    }
  }
  checker.add(*this);
}

void Ledger::on_event(const model::Event& event) {
  if (event.kind == model::Kind::reject) {
    const auto is_giving_back = [&](const model::Call& call) { return call.task == event.task && call.is_given_back; };
    records_.at(event.task - 1).was_refused |= std::ranges::none_of(checker_.state().calls, is_giving_back);
  }
  if (event.kind == model::Kind::call && event.operation == model::Operation::execute) {
    const auto runs_here = [&](const TaskRecord& record) { return record.is_running && record.thread == event.thread; };
    checker_.uphold(event.flag == (checker_.is_worker_thread(event.thread) && std::ranges::any_of(records_, runs_here)),
                    drain_accepts_own_tasks, "the pool knows its own tasks from other callers");
  }
  if (event.kind != model::Kind::finish) return;
  const auto worker = checker_.state().workers.find(event.worker);
  if (worker == checker_.state().workers.end() || worker->second.task == model::no_task)
    return;  // the model will object
  const TaskRecord& record = records_.at(worker->second.task - 1);
  checker_.uphold(!record.has_started || !record.has_captures, wait_is_never_early,
                  "a task's captures are destroyed before it counts as complete");
}

TaskRecord& Ledger::operator[](const std::string& name) {
  return *std::ranges::find_if(records_, [&](const TaskRecord& record) { return record.spec.name == name; });
}

void Ledger::on_task_start(TaskRecord& record) {
  const Fate fate = checker_.fate_of(record.id);
  const bool on_caller = fate == Fate::rejected && scenario_.policy == Scenario::Policy::caller_runs;
  checker_.require(!record.has_started && (fate == Fate::running || on_caller), one_fate,
                   "a task runs once, on the worker that started it or under caller-runs");
  checker_.uphold(!record.must_not_start, one_fate, "a task does not start after its caller was told it never will");
  record.has_started = record.is_running = true;
  record.thread = simulation().current_thread();
}

// A task that runs inside another also sees that one's interrupt.
void Ledger::on_task_interrupted() {
  const auto explains_it = [](const TaskRecord& record) {
    return record.is_running && record.thread == simulation().current_thread() && record.may_be_interrupted;
  };
  checker_.require_if(checker_.state().run_state < model::RunState::stop, std::ranges::any_of(records_, explains_it),
                      cancel_reaches_only_its_task, "before STOP, a task is interrupted only by its own cancel");
}

void Ledger::on_task_end(TaskRecord& record) {
  require_future_not_done(record);
  record.is_running = false;
}

void Ledger::on_captures_destroyed(TaskRecord& record) {
  checker_.uphold(!record.is_running, future_done_after_task, "captures outlive the task's run");
  require_future_not_done(record);
  record.has_captures = false;
}

void Ledger::require_future_not_done(const TaskRecord& record) {
  simulation().unobserved([&] {
    if (!record.has_future.load()) return;
    checker_.require(!record.future.is_done(), future_done_after_task,
                     "a future is not done while its task runs or its captures live");
  });
}

void Ledger::on_policy_called(TaskRecord& record) {
  checker_.require(record.was_refused && record.policy == Policy::not_called, rejection_follows_policy,
                   "the policy is called once, for a task that the pool has refused");
  record.policy = Policy::at_work;
}

// `reason` is that of the latest attempt.
void Ledger::on_policy_returned(TaskRecord& record, RejectReason reason) {
  using Kind = Scenario::Policy;
  record.policy = Policy::returned;
  const bool was_accepted = checker_.fate_of(record.id) != Fate::rejected;
  const bool may_have_been_cancelled = record.maker != Op::Verb::execute && record.maker != Op::Verb::submit;
  bool is_as_promised = false;
  switch (scenario_.policy) {
    case Kind::abort: break;
    case Kind::caller_runs:
      is_as_promised =
          reason == RejectReason::shut_down ? !record.has_started : record.has_started || may_have_been_cancelled;
      break;
    case Kind::discard: is_as_promised = !was_accepted && !record.has_started; break;
    case Kind::discard_oldest: is_as_promised = was_accepted || reason != RejectReason::no_thread; break;
    case Kind::block:
    case Kind::block_timed: is_as_promised = was_accepted || scenario_.deserters > 0;
  }
  checker_.require(is_as_promised, rejection_follows_policy, "a policy returns only when it has done what it promises");
}

void Ledger::on_policy_threw(TaskRecord& record) {
  using Kind = Scenario::Policy;
  record.policy = Policy::threw;
  const bool is_silent = scenario_.policy == Kind::caller_runs || scenario_.policy == Kind::discard;
  checker_.require(!is_silent || record.has_started, rejection_follows_policy,
                   "caller-runs and discard throw nothing of their own");
}

void Ledger::on_refused(TaskRecord& record) {
  checker_.require(checker_.fate_of(record.id) == Fate::rejected && !record.has_started, one_fate,
                   "execute throws only for a task that it rejected");
  record.must_not_start = true;
}

void Ledger::on_cancelled(TaskRecord& record) {
  ++record.successful_cancels;
  checker_.require_if(scenario_.removes_on_cancel || scenario_.config.threads_first,
                      !checker_.state().rank_of.contains(record.id), cancel_frees_its_slot,
                      "a task is out of the queue by the time its cancel returns");
}

void Ledger::on_future_done(TaskRecord& record) {
  checker_.require_if(scenario_.config.threads_first, !checker_.state().unfinished.contains(record.id),
                      saturation_is_exact, "a task no longer counts as unfinished once its future is done");
  checker_.require(!record.is_running && !record.has_captures, future_done_after_task,
                   "a wait for a task ends only when it is not running and its captures are gone");
  record.must_not_start = true;
}

void Ledger::on_close_returned() {
  if (checker_.is_worker_thread(simulation().current_thread())) return;
  checker_.require_if(!checker_.worker_threads().empty(), checker_.live_worker_threads() == 0, close_joins_every_thread,
                      "close returns only when every worker's thread has ended");
}

void Ledger::check_final_accounts() {
  for (const TaskRecord& record : records_) {
    if (record.has_future.load()) check_future(record);
    const Fate fate = checker_.fate_of(record.id);
    checker_.require(!record.has_captures && fate != Fate::queued && fate != Fate::running, one_fate,
                     "once the pool is gone, every task has met its fate and been destroyed");
    checker_.require_if(fate == Fate::ran && record.maker == Op::Verb::execute, record.has_started, one_fate,
                        "a task that a worker finished did run");
    checker_.require_if(record.was_refused, record.policy != Policy::not_called, rejection_follows_policy,
                        "a task that the pool refuses goes to the policy");
  }
}

void Ledger::check_future(const TaskRecord& record) {
  checker_.require(record.result.has_value(), future_settles_once, "once the pool is gone, every future is done");
  const bool ran_uncancelled = record.has_started && record.successful_cancels == 0;
  const Result own = record.spec.body == TaskSpec::Body::throws ? Result::failure : Result::value;
  checker_.require(record.successful_cancels <= 1 && record.result == (ran_uncancelled ? own : Result::cancelled),
                   future_settles_once, "a future has one outcome: its task's, unless one cancel won or it never ran");
  checker_.require_if(!record.has_started && checker_.fate_of(record.id) == Fate::ran, record.successful_cancels == 1,
                      future_settles_once, "a worker skips a submitted task only if it was cancelled");
}

TaskFate Ledger::fate_of(const TaskRecord& record) const {
  switch (checker_.fate_of(record.id)) {
    case Fate::unsubmitted: return TaskFate::unsubmitted;
    case Fate::queued: return TaskFate::queued;
    case Fate::running: return TaskFate::running;
    case Fate::drained: return TaskFate::drained;
    case Fate::dropped: {
      const bool is_by_cancel = scenario_.removes_on_cancel || scenario_.config.threads_first;
      return is_by_cancel && record.successful_cancels > 0 ? TaskFate::cancelled : TaskFate::dropped;
    }
    case Fate::ran:
      if (!record.has_started) return TaskFate::cancelled;
      return record.successful_cancels > 0 ? TaskFate::cancelled_while_running : TaskFate::ran;
    case Fate::rejected: break;
  }
  if (record.has_started) return TaskFate::ran_on_its_caller;
  if (record.policy == Policy::at_work) return TaskFate::blocked;
  return record.policy == Policy::threw ? TaskFate::rejected : TaskFate::dropped;
}

// A task has one fate in an outcome, but a ban on running, or on being cancelled, covers every way of doing so.
bool Ledger::has_met(const TaskRecord& record, TaskFate fate) const {
  if (fate == TaskFate::ran && record.has_started) return true;
  if (fate == TaskFate::cancelled && record.successful_cancels > 0) return true;
  return fate == fate_of(record);
}

void Ledger::check_fates() {
  for (const auto& [task, fate] : scenario_.never) {
    for (const TaskRecord& record : records_) {
      if (!task.empty() && task != record.spec.name) continue;
      const bool is_met = has_met(record, fate);
      if (is_met)
        checker_.note("(" + record.spec.name + " " + std::string(fate_names.at(static_cast<std::size_t>(fate))) + ")");
      checker_.require(!is_met, fates_are_allowed, "no task ends in a fate that the scenario's \"never\" names");
    }
  }
}

}  // namespace tpe::audit
