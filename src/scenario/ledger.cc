#include "src/scenario/ledger.h"

#include <algorithm>

#include "src/formats/names.h"

namespace tpe::audit {
namespace {

using enum model::Property;
using Result = TaskRecord::Result;

sim::Simulation& simulation() { return sim::Simulation::get(); }

constexpr auto fate_names = names("unsubmitted", "queued", "running", "ran", "rejected", "drained", "dropped");

std::string_view fate_text(const TaskRecord& record, Fate fate) {
  if (fate == Fate::rejected && record.has_started) return "ran on its caller";
  if (fate == Fate::ran && !record.has_started) return "cancelled";
  if (fate == Fate::ran && record.successful_cancels > 0) return "cancelled while running";
  return fate_names.at(static_cast<std::size_t>(fate));
}

}  // namespace

Ledger::Ledger(const Scenario& scenario, Checker& checker) : scenario_(scenario), checker_(checker) {
  for (const Op* op : all_ops(scenario)) {
    for (const TaskSpec& spec : op->tasks) {
      records_.emplace_back(spec, op->verb, records_.size() + 1);
      if (checker.is_recording()) checker.history().task_names.push_back(spec.name);
    }
  }
  checker.listener = [this](const model::Event& event) {
    if (event.kind != model::Kind::finish) return;
    const TaskRecord& record = records_.at(checker_.state().workers.at(event.worker).task - 1);
    checker_.require(!record.has_started || !record.has_captures, wait_is_never_early,
                     "a task's captures are destroyed before it counts as complete");
  };
}

TaskRecord& Ledger::operator[](const std::string& name) {
  return *std::ranges::find_if(records_, [&](const TaskRecord& record) { return record.spec.name == name; });
}

void Ledger::on_task_start(TaskRecord& record) {
  const Fate fate = checker_.fate_of(record.id);
  const bool on_caller = fate == Fate::rejected && scenario_.policy == Scenario::Policy::caller_runs;
  checker_.require(!record.has_started && (fate == Fate::running || on_caller), one_fate,
                   "a task runs once, on the worker that started it or under caller-runs");
  checker_.require(!record.must_not_start, one_fate, "a task does not start after its caller was told it never will");
  record.has_started = record.is_running = true;
  record.thread = simulation().current_thread();
}

// A task that runs inside another also sees that one's interrupt.
void Ledger::on_task_interrupted() {
  const auto explains_it = [](const TaskRecord& record) {
    return record.is_running && record.thread == simulation().current_thread() && record.may_be_interrupted;
  };
  checker_.require(checker_.state().run_state >= model::RunState::stop || std::ranges::any_of(records_, explains_it),
                   cancel_reaches_only_its_task, "before STOP, a task is interrupted only by its own cancel");
}

void Ledger::on_task_end(TaskRecord& record) {
  require_future_not_done(record);
  record.is_running = false;
}

void Ledger::on_captures_destroyed(TaskRecord& record) {
  checker_.require(!record.is_running, future_done_after_task, "captures outlive the task's run");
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

void Ledger::on_refused(TaskRecord& record) {
  checker_.require(checker_.fate_of(record.id) == Fate::rejected && !record.has_started, one_fate,
                   "execute throws only for a task that it rejected");
  record.must_not_start = true;
}

void Ledger::on_future_done(TaskRecord& record) {
  checker_.require(!record.is_running && !record.has_captures, future_done_after_task,
                   "a wait for a task ends only when it is not running and its captures are gone");
  record.must_not_start = true;
}

void Ledger::on_close_returned() {
  if (checker_.is_worker_thread(simulation().current_thread())) return;
  checker_.require(checker_.live_worker_threads() == 0, close_joins_every_thread,
                   "close returns only when every worker's thread has ended");
}

void Ledger::check_final_accounts() {
  for (const TaskRecord& record : records_) {
    if (record.has_future.load()) check_future(record);
    const Fate fate = checker_.fate_of(record.id);
    checker_.require(!record.has_captures && fate != Fate::queued && fate != Fate::running, one_fate,
                     "once the pool is gone, every task has met its fate and been destroyed");
    checker_.require(fate != Fate::ran || record.has_started || record.maker != Op::Verb::execute, one_fate,
                     "a task that a worker finished did run");
  }
}

void Ledger::check_future(const TaskRecord& record) {
  checker_.require(record.result.has_value(), future_settles_once, "once the pool is gone, every future is done");
  const bool ran_uncancelled = record.has_started && record.successful_cancels == 0;
  const Result own = record.spec.body == TaskSpec::Body::throws ? Result::failure : Result::value;
  checker_.require(record.successful_cancels <= 1 && record.result == (ran_uncancelled ? own : Result::cancelled),
                   future_settles_once, "a future has one outcome: its task's, unless one cancel won or it never ran");
  checker_.require(record.has_started || record.successful_cancels == 1 || checker_.fate_of(record.id) != Fate::ran,
                   future_settles_once, "a worker skips a submitted task only if it was cancelled");
}

std::string Ledger::outcome() const {
  const model::State& state = checker_.state();
  std::string text(state_names.at(static_cast<std::size_t>(state.run_state)));
  text += ", count " + std::to_string(state.count());
  for (const TaskRecord& record : records_) {
    text.append(record.id == 1 ? "; " : ", ").append(record.spec.name).append(" ");
    text += fate_text(record, checker_.fate_of(record.id));
  }
  return text;
}

}  // namespace tpe::audit
