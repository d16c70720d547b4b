#include "src/scenario/performer.h"

#include <ranges>
#include <stdexcept>
#include <utility>

#include "src/scenario/options_for.h"

namespace tpe::audit {
namespace {

using enum model::Property;
using Verb = Op::Verb;

struct TaskFailure {};

// Any finite time-out is the same to the simulator.
Duration timeout_of(const Op& op) { return op.flag ? Duration(std::chrono::seconds(1)) : forever; }

const char* text_of(bool result) { return result ? "true" : "false"; }

}  // namespace

// The callable of a scenario's task.
class Performer::Body {
 public:
  Body(Performer& performer, TaskRecord& record) : performer_(&performer), record_(&record) {
    record.has_captures = true;
  }
  Body(Body&& other) noexcept : performer_(other.performer_), record_(std::exchange(other.record_, nullptr)) {}
  ~Body() {
    if (record_ != nullptr) performer_->ledger_.on_captures_destroyed(*record_);
  }
  model::Id operator()() { return performer_->run_task(*record_); }

 private:
  Performer* performer_;
  TaskRecord* record_;
};

// ---- The pool ----

Performer::Performer(const Scenario& scenario, Checker& checker, Ledger& ledger)
    : scenario_(scenario), checker_(checker), ledger_(ledger) {
  pool_ = std::make_unique<ThreadPoolExecutor>(pool_options());
  for (TaskRecord& record : ledger_.records()) {
    if (record.maker != Verb::execute) continue;
    record.task = Task(Body(*this, record), {record.spec.priority});
    record.task_id = record.task.id();
    checker_.name_task(record.task_id, record.id);
  }
}

Options Performer::pool_options() {
  Options options = options_for(
      scenario_.config, [this, policy = policy_number(static_cast<std::size_t>(scenario_.policy))](
                            Task task, Rejection& rejection) { call_policy(policy, std::move(task), rejection); });
  if (scenario_.zero_keep_alive) options.keep_alive = Duration();
  options.remove_on_cancel = scenario_.removes_on_cancel;
  options.keep_worker_on_error = scenario_.keeps_worker_on_error;
  options.thread_factory = threads_.factory();
  options.on_error = [this](TaskId /*id*/, const std::exception_ptr& /*error*/) { checker_.note("(on_error)"); };
  options.terminated = [this] {
    checker_.require(++terminated_calls_ == 1 && checker_.state().run_state == model::RunState::tidying,
                     terminated_once, "the terminated hook is called once, in TIDYING");
  };
  return options;
}

void Performer::call_policy(const RejectionPolicy& policy, Task task, Rejection& rejection) {
  TaskRecord& record = ledger_.records().at(checker_.model_id_of(task.id()) - 1);
  figures_.on_policy_called();
  ledger_.on_policy_called(record);
  try {
    policy(std::move(task), rejection);
  } catch (const RejectedExecution& rejected) {
    const bool blocks = scenario_.policy >= Scenario::Policy::block;
    if (blocks && rejected.reason() == RejectReason::saturated) calls_.on_says_it_timed_out();
    ledger_.on_policy_threw(record);
    throw;
  } catch (...) {
    ledger_.on_policy_threw(record);
    throw;
  }
  ledger_.on_policy_returned(record, rejection.reason());
}

// ---- Tasks ----

model::Id Performer::run_task(TaskRecord& record) {
  using Kind = TaskSpec::Body;
  ledger_.on_task_start(record);
  try {
    if (record.spec.body == Kind::blocks) record.await_release(detail::OnInterrupt::throw_interrupted);
  } catch (const Interrupted&) {
    checker_.note(record.spec.name + " sees its interrupt");
  }
  if (record.spec.body == Kind::holds) record.await_release(detail::OnInterrupt::keep_waiting);
  if (record.spec.body == Kind::lingers) threads_.linger_for(record);
  for (const Op& op : record.spec.calls) perform(op, record.inside);
  if (this_task::is_interrupted()) ledger_.on_task_interrupted();
  ledger_.on_task_end(record);
  if (record.spec.body == Kind::throws) throw TaskFailure();
  return record.id;
}

// ---- Calls ----

void Performer::perform(const Op& op, const Op*& inside) {
  sim::Simulation::get().begin_operation();
  inside = &op;
  calls_.begin(op);
  if (checker_.is_recording()) checker_.note("> " + brief_text(op));
  for (const TaskSpec& task : std::views::reverse(op.tasks)) {
    if (op.verb != Verb::execute) checker_.expect_task(ledger_[task.name].id);
  }
  const std::string result = result_of(op);
  for (const TaskSpec& task : op.tasks) {
    checker_.stop_expecting(ledger_[task.name].id);
    if (op.is_batch()) ledger_.on_future_done(ledger_[task.name]);
  }
  if (checker_.is_recording()) checker_.note("< " + result);
  calls_.end();
  inside = nullptr;
}

std::string Performer::result_of(const Op& op) {
  const auto refused = [&](const char* result) {
    if (op.creates_tasks() && !op.is_batch()) ledger_.on_refused(ledger_[op.tasks.front().name]);
    return result;
  };
  try {
    return call(op);
  } catch (const RejectedExecution&) {
    return refused("throws RejectedExecution");
  } catch (const Interrupted&) {
    return refused("throws Interrupted");
  } catch (const Cancelled&) {
    return "throws Cancelled";
  } catch (const TimedOut&) {
    calls_.on_says_it_timed_out();
    return "throws TimedOut";
  } catch (const TaskFailure&) {
    return "throws the task's error";
  }
}

const char* Performer::call(const Op& op) {
  const bool is_on_worker = checker_.is_worker_thread(sim::Simulation::get().current_thread());
  switch (op.verb) {
    case Verb::execute: pool_->execute(std::move(ledger_[op.tasks.front().name].task)); break;
    case Verb::submit: submit(ledger_[op.tasks.front().name]); break;
    case Verb::invoke_all: call_invoke_all(op); break;
    case Verb::invoke_any: require_success(invoke_any(*pool_, batch_of(op), timeout_of(op))); break;
    case Verb::collect: return collect(op);
    case Verb::get: return get(ledger_[op.target]);
    case Verb::cancel: return cancel(ledger_[op.target], op.flag);
    case Verb::remove: return remove(ledger_[op.target]);
    case Verb::release: ledger_[op.target].release(); break;
    case Verb::purge: pool_->purge_cancelled(); break;
    case Verb::resize: pool_->resize(op.core, op.maximum); break;
    case Verb::core_timeout: pool_->allow_core_thread_timeout(op.flag); break;
    case Verb::capacity: pool_->set_queue_capacity(op.capacity); break;
    case Verb::drain:
      pool_->drain();
      ledger_.on_close_returned();
      break;
    case Verb::prestart: return prestart();
    case Verb::shutdown: pool_->shutdown(); break;
    case Verb::shutdown_now: require_drained(pool_->shutdown_now()); break;
    case Verb::await_idle:
      return is_on_worker ? refuse_await_idle() : result_of_wait(pool_->await_idle(timeout_of(op)));
    case Verb::await_termination: {
      const bool is_terminated = pool_->await_termination(timeout_of(op));
      return is_on_worker ? text_of(is_terminated) : result_of_wait(is_terminated);
    }
    case Verb::close:
      op.flag ? require_drained(pool_->close(timeout_of(op))) : pool_->close();
      ledger_.on_close_returned();
      break;
  }
  return "returns";
}

const char* Performer::result_of_wait(bool has_succeeded) {
  if (!has_succeeded) calls_.on_says_it_timed_out();
  return text_of(has_succeeded);
}

const char* Performer::refuse_await_idle() {
  try {
    pool_->await_idle();
  } catch (const std::logic_error&) {
    return "throws logic_error";
  }
  checker_.uphold(false, wait_is_never_early, "await_idle inside the pool's own task throws");
  return "returns";
}

const char* Performer::prestart() {
  const bool has_started_one = pool_->prestart_core_thread();
  calls_.on_prestart_result(has_started_one);
  return text_of(has_started_one);
}

void Performer::submit(TaskRecord& record) {
  record.future = pool_->submit(Body(*this, record), {record.spec.priority});
  record.task_id = record.future.id();
  record.has_future.store(true);
}

const char* Performer::get(TaskRecord& record) {
  if (!record.has_future.load()) return "not submitted yet";
  using Result = TaskRecord::Result;
  try {
    checker_.require(record.future.get() == record.id, future_settles_once, "get returns its own task's value");
    return note_result(record, Result::value, "the value");
  } catch (const Cancelled&) {
    return note_result(record, Result::cancelled, "throws Cancelled");
  } catch (const TaskFailure&) {
    return note_result(record, Result::failure, "throws the task's error");
  } catch (const std::logic_error&) {
    return "already taken";
  }
}

const char* Performer::note_result(TaskRecord& record, TaskRecord::Result result, const char* text) {
  checker_.require(!record.result, future_settles_once, "a future's outcome is taken once");
  ledger_.on_future_done(record);
  record.result = result;
  return text;
}

const char* Performer::cancel(TaskRecord& record, bool interrupt) {
  if (!record.has_future.load()) return "not submitted yet";
  record.may_be_interrupted |= interrupt;
  const bool cancelled = record.future.cancel(interrupt);
  if (cancelled) ledger_.on_cancelled(record);
  return text_of(cancelled);
}

const char* Performer::remove(TaskRecord& record) {
  if (record.maker == Verb::submit && !record.has_future.load()) return "not submitted yet";
  const bool removed = pool_->remove(record.task_id);
  checker_.require(!removed || checker_.fate_of(record.id) == Fate::dropped, one_fate,
                   "remove returns true only for a task that it took from the queue");
  return text_of(removed);
}

void Performer::require_drained(const std::vector<Task>& tasks) {
  for (const Task& task : tasks) {
    checker_.require(task && checker_.fate_of(checker_.model_id_of(task.id())) == Fate::drained, one_fate,
                     "the tasks handed back are those that were drained");
  }
}

// ---- Batches ----

std::vector<Performer::Body> Performer::batch_of(const Op& op) {
  std::vector<Body> bodies;
  for (const TaskSpec& task : op.tasks) {
    ledger_[task.name].may_be_interrupted = true;
    bodies.emplace_back(*this, ledger_[task.name]);
  }
  return bodies;
}

void Performer::call_invoke_all(const Op& op) {
  for (Future<model::Id>& future : invoke_all(*pool_, batch_of(op), timeout_of(op))) {
    checker_.require(future.is_done(), future_settles_once, "invoke_all returns futures that are done");
  }
}

void Performer::require_success(model::Id winner) {
  const TaskRecord& record = ledger_.records().at(winner - 1);
  checker_.require(record.has_started && record.spec.body != TaskSpec::Body::throws, future_settles_once,
                   "invoke_any returns the value of a task that succeeded");
}

const char* Performer::collect(const Op& op) {
  CompletionService<model::Id> service(*pool_);
  for (Body& body : batch_of(op)) service.submit(std::move(body));
  const std::optional<Future<model::Id>> first = service.poll(timeout_of(op));
  checker_.require(first ? first->is_done() : op.flag, future_settles_once,
                   "a completion service hands out done futures");
  if (!first) calls_.on_says_it_timed_out();
  return first ? "one future" : "nothing in time";
}

}  // namespace tpe::audit
