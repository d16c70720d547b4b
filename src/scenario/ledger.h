#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "src/scenario/checker.h"
#include "src/scenario/stage.h"

namespace tpe::audit {

// The properties that the model cannot judge from events alone: that the events tell the truth about what ran, and
// the rules of policies and of futures.
class Ledger final : Listener {
 public:
  // What a task and its callers saw for themselves. It is only ever judged, never acted on, so it needs no place in the
  // schedule.
  struct Record {
    enum class Policy { not_called, at_work, returned, threw };

    const Role& role;
    bool has_started = false;
    bool is_running = false;
    bool has_captures = false;
    bool must_not_start = false;
    bool may_be_interrupted = false;
    int successful_cancels = 0;
    std::optional<Answer> outcome{};
    bool was_refused = false;  // by the pool, at least once
    Policy policy = Policy::not_called;
    engine::ThreadIndex thread = 0;
  };

  Ledger(const Scenario& scenario, Cast& cast, Checker& checker) : scenario_(scenario), cast_(cast), checker_(checker) {
    records_.reserve(cast.size());
    for (const Role& role : cast) {
      records_.push_back({role});
      if (checker.keeps_history()) checker.history().task_names.push_back(role.spec.name);
    }
    checker.add(*this);
  }

  void on_call(const Op& op) {
    if (op.verb == Op::Verb::cancel) named(op.target).may_be_interrupted |= op.flag;
    for (const TaskSpec& task : op.tasks) named(task.name).may_be_interrupted |= op.is_batch();
  }

  void on_answer(const Op& op, Answer answer) {
    using Verb = Op::Verb;
    for (const TaskSpec& task : op.tasks) {
      if (op.is_batch()) on_future_done(named(task.name));
      if (!op.is_batch() && (answer == Answer::rejected || answer == Answer::interrupted)) on_refused(named(task.name));
    }
    if (op.verb == Verb::cancel && answer == Answer::yes) on_cancelled(named(op.target));
    if (op.verb == Verb::remove && answer != Answer::not_submitted) {
      checker_.require(answer == Answer::no || checker_.fate_of(cast_.named(op.target).id) == Fate::dropped, one_fate,
                       "remove returns true only for a task that it took from the queue");
    }
    if ((op.verb == Verb::close || op.verb == Verb::drain) && answer == Answer::returns) on_close_returned();
  }

  void on_task(const Role& role, Stage::TaskMoment moment) {
    using Moment = Stage::TaskMoment;
    Record& record = records_.at(role.id - 1);
    switch (moment) {
      case Moment::made: record.has_captures = true; return;
      case Moment::started: return on_task_start(record);
      case Moment::saw_interrupt: return checker_.note(role.spec.name + " sees its interrupt");
      case Moment::is_interrupted: return on_task_interrupted();
      case Moment::ended:
        require_future_not_done(record);
        record.is_running = false;
        return;
      case Moment::destroyed:
        checker_.uphold(!record.is_running, future_done_after_task, "captures outlive the task's run");
        require_future_not_done(record);
        record.has_captures = false;
        return;
      case Moment::won_race:
        return checker_.require(record.has_started && role.spec.body != TaskSpec::Body::throws, future_settles_once,
                                "invoke_any returns the value of a task that succeeded");
    }
  }

  void on_outcome_taken(const Role& role, Answer outcome) {
    Record& record = records_.at(role.id - 1);
    checker_.require(!record.outcome, future_settles_once, "a future's outcome is taken once");
    on_future_done(record);
    record.outcome = outcome;
  }

  void on_policy_called(model::Id task) {
    Record& record = records_.at(task - 1);
    checker_.require(record.was_refused && record.policy == Policy::not_called, rejection_follows_policy,
                     "the policy is called once, for a task that the pool has refused");
    record.policy = Policy::at_work;
  }

  // `reason` is that of the latest attempt.
  void on_policy_returned(model::Id task, RejectReason reason) {
    Record& record = records_.at(task - 1);
    using Kind = Scenario::Policy;
    record.policy = Policy::returned;
    const bool was_accepted = checker_.fate_of(record.role.id) != Fate::rejected;
    const bool may_have_been_cancelled =
        record.role.maker != Op::Verb::execute && record.role.maker != Op::Verb::submit;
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
    checker_.require(is_as_promised, rejection_follows_policy,
                     "a policy returns only when it has done what it promises");
  }

  void on_policy_threw(model::Id task) {
    Record& record = records_.at(task - 1);
    using Kind = Scenario::Policy;
    record.policy = Policy::threw;
    const bool is_silent = scenario_.policy == Kind::caller_runs || scenario_.policy == Kind::discard;
    checker_.require(!is_silent || record.has_started, rejection_follows_policy,
                     "caller-runs and discard throw nothing of their own");
  }

  // Once the pool is closed.
  void check_final_accounts() {
    for (const Record& record : records_) {
      if (record.role.has_future.load()) check_future(record);
      const Fate fate = checker_.fate_of(record.role.id);
      checker_.require(!record.has_captures && fate != Fate::queued && fate != Fate::running, one_fate,
                       "once the pool is gone, every task has met its fate and been destroyed");
      checker_.require_if(fate == Fate::ran && record.role.maker == Op::Verb::execute, record.has_started, one_fate,
                          "a task that a worker finished did run");
      checker_.require_if(record.was_refused, record.policy != Policy::not_called, rejection_follows_policy,
                          "a task that the pool refuses goes to the policy");
    }
  }

  [[nodiscard]] TaskFate fate_of(const Role& role) const {
    const Record& record = records_.at(role.id - 1);
    switch (checker_.fate_of(record.role.id)) {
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

  // Against the scenario's "never".
  void check_fates() {
    for (const auto& [task, fate] : scenario_.never) {
      for (const Record& record : records_) {
        if (!task.empty() && task != record.role.spec.name) continue;
        const bool is_met = has_met(record, fate);
        if (is_met) checker_.note("(" + record.role.spec.name + " " + name_in(fate_names, fate) + ")");
        checker_.require(!is_met, fates_are_allowed, "no task ends in a fate that the scenario's \"never\" names");
      }
    }
  }

 private:
  using enum model::Property;
  using Policy = Record::Policy;

  void on_event(const model::Event& event) override {
    if (event.kind == model::Kind::reject) {
      const auto is_giving_back = [&](const model::Call& call) {
        return call.task == event.task && call.is_given_back;
      };
      records_.at(event.task - 1).was_refused |= std::ranges::none_of(checker_.state().calls, is_giving_back);
    }
    if (event.kind == model::Kind::call && event.operation == model::Operation::execute) {
      const auto runs_here = [&](const Record& record) { return record.is_running && record.thread == event.thread; };
      checker_.uphold(event.is_from_own_task ==
                          (checker_.is_worker_thread(event.thread) && std::ranges::any_of(records_, runs_here)),
                      drain_accepts_own_tasks, "the pool knows its own tasks from other callers");
    }
    if (event.kind != model::Kind::finish) return;
    const auto worker = checker_.state().workers.find(event.worker);
    if (worker == checker_.state().workers.end() || worker->second.task == model::no_task)
      return;  // the model will object
    const Record& record = records_.at(worker->second.task - 1);
    checker_.uphold(!record.has_started || !record.has_captures, wait_is_never_early,
                    "a task's captures are destroyed before it counts as complete");
  }

  Record& named(const std::string& name) { return records_.at(cast_.named(name).id - 1); }

  void on_task_start(Record& record) {
    const Fate fate = checker_.fate_of(record.role.id);
    const bool on_caller = fate == Fate::rejected && scenario_.policy == Scenario::Policy::caller_runs;
    checker_.require(!record.has_started && (fate == Fate::running || on_caller), one_fate,
                     "a task runs once, on the worker that started it or under caller-runs");
    checker_.uphold(!record.must_not_start, one_fate, "a task does not start after its caller was told it never will");
    record.has_started = record.is_running = true;
    record.thread = simulation().current_thread();
  }

  // A task that runs inside another also sees that one's interrupt.
  void on_task_interrupted() {
    const auto explains_it = [](const Record& record) {
      return record.is_running && record.thread == simulation().current_thread() && record.may_be_interrupted;
    };
    checker_.require_if(checker_.state().run_state < model::RunState::stop, std::ranges::any_of(records_, explains_it),
                        cancel_reaches_only_its_task, "before STOP, a task is interrupted only by its own cancel");
  }

  void on_refused(Record& record) {
    checker_.require(checker_.fate_of(record.role.id) == Fate::rejected && !record.has_started, one_fate,
                     "execute throws only for a task that it rejected");
    record.must_not_start = true;
  }

  void on_cancelled(Record& record) {
    ++record.successful_cancels;
    checker_.require_if(scenario_.removes_on_cancel || scenario_.config.threads_first,
                        !checker_.state().rank_of.contains(record.role.id), cancel_frees_its_slot,
                        "a task is out of the queue by the time its cancel returns");
  }

  void on_future_done(Record& record) {
    checker_.require_if(scenario_.config.threads_first, !checker_.state().unfinished.contains(record.role.id),
                        saturation_is_exact, "a task no longer counts as unfinished once its future is done");
    checker_.require(!record.is_running && !record.has_captures, future_done_after_task,
                     "a wait for a task ends only when it is not running and its captures are gone");
    record.must_not_start = true;
  }

  void on_close_returned() {
    if (checker_.is_worker_thread(simulation().current_thread())) return;
    checker_.require_if(!checker_.worker_threads().empty(), checker_.live_worker_threads() == 0,
                        close_joins_every_thread, "close returns only when every worker's thread has ended");
  }

  // A task has one fate in an outcome, but a ban on running, or on being cancelled, covers every way of doing so.
  [[nodiscard]] bool has_met(const Record& record, TaskFate fate) const {
    if (fate == TaskFate::ran && record.has_started) return true;
    if (fate == TaskFate::cancelled && record.successful_cancels > 0) return true;
    return fate == fate_of(record.role);
  }

  void require_future_not_done(const Record& record) {
    simulation().unobserved([&] {
      if (!record.role.has_future.load()) return;
      checker_.require(!record.role.future.is_done(), future_done_after_task,
                       "a future is not done while its task runs or its captures live");
    });
  }

  void check_future(const Record& record) {
    checker_.require(record.outcome.has_value(), future_settles_once, "once the pool is gone, every future is done");
    const bool ran_uncancelled = record.has_started && record.successful_cancels == 0;
    const Answer own = record.role.spec.body == TaskSpec::Body::throws ? Answer::task_error : Answer::value;
    checker_.require(record.successful_cancels <= 1 && record.outcome == (ran_uncancelled ? own : Answer::cancelled),
                     future_settles_once,
                     "a future has one outcome: its task's, unless one cancel won or it never ran");
    checker_.require_if(!record.has_started && checker_.fate_of(record.role.id) == Fate::ran,
                        record.successful_cancels == 1, future_settles_once,
                        "a worker skips a submitted task only if it was cancelled");
  }

  const Scenario& scenario_;
  Cast& cast_;
  Checker& checker_;
  std::vector<Record> records_;
};

}  // namespace tpe::audit
