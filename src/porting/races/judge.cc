#include "src/porting/races/judge.h"

#include "src/porting/adapter.h"
#include "src/porting/concerned.h"

namespace tpe::audit {
namespace {

using model::Kind;
using model::Property;
using model::RunState;
using Verb = Op::Verb;

}  // namespace

Judge::Judge(const Program& program)
    : program_(program), state_{program.scenario.config}, tasks_(program.task_names.size() + 1) {
  history_.task_names = program.task_names;
  for (std::size_t i = 1; i <= program.setup_thread(); ++i) history_.thread_names.push_back("T" + std::to_string(i));
  history_.thread_names.insert(history_.thread_names.end(), {"setup", "clean-up", "clean-up"});
}

void Judge::take_in(std::size_t thread, const Reply& reply) {
  for (const auto& item : reply.events) std::visit([&](const auto& what) { on(thread, what); }, item);
}

void Judge::check_rest(model::Rest rest) { accept(model::obligations(state_, rest), std::nullopt); }

void Judge::require(bool holds, Property property, std::string_view rule, std::size_t thread) {
  if (!holds) throw Failure{{property, rule}, "the thread " + history_.thread_names.at(thread)};
}

void Judge::name_worker_thread(std::size_t thread, std::size_t started_by) {
  history_.thread_names.resize(thread + 1);
  const auto worker = reserved_.extract(started_by);
  history_.thread_names[thread] = worker ? "w" + std::to_string(worker.mapped()) : "thread " + std::to_string(thread);
}

bool Judge::has_run_a_task() const { return std::ranges::any_of(tasks_, &TaskRecord::has_run); }

void Judge::on(std::size_t thread, model::Event event) {
  event.thread = thread;
  history_.lines.push_back({thread, event});
  if (event.kind == Kind::reserve) reserved_[thread] = event.worker;
  if (event.kind == Kind::reconfigure) sizes_set_[thread] = event.sizes;
  follow_task(event);
  model::Step next = model::step(std::move(state_), event);
  state_ = std::move(next.state);
  accept(next.verdict, event);
}

void Judge::follow_task(const model::Event& event) {
  TaskRecord& task = tasks_.at(event.task);
  if (event.kind == Kind::call) task = {.is_submitted = true, .has_run = task.has_run};
  task.is_rejected |= event.kind == Kind::reject;
  task.is_dropped |= event.kind == Kind::drop;
  task.is_started |= event.kind == Kind::start;
  if (event.kind != Kind::finish) return;
  const auto worker = state_.workers.find(event.worker);
  if (worker == state_.workers.end() || worker->second.phase != model::Phase::running) return;  // the model refuses it
  require_of_task(tasks_.at(worker->second.task).has_run, "a task that finishes has run", worker->second.task);
}

void Judge::on(std::size_t thread, const Note& note) {
  if (note.kind == Note::Kind::perform) {
    sizes_set_.erase(thread);
    this->note(thread, "> " + program_.calls.at(note.number).text);
  } else if (note.kind == Note::Kind::answer) {
    this->note(thread, note.is_refused ? "< refused" : "< ok");
    check_answer(thread, program_.calls.at(note.number), note.is_refused);
  } else {
    TaskRecord& task = tasks_.at(note.number);
    const bool is_on_caller = task.is_rejected && program_.scenario.policy == Scenario::Policy::caller_runs;
    if (!task.is_started || task.has_run) this->note(thread, "runs " + program_.task_names.at(note.number - 1));
    require_of_task(!task.has_run && (task.is_started || is_on_caller),
                    "a task runs once, after its start event or by the caller-runs policy", note.number);
    task.has_run = true;
  }
}

void Judge::check_answer(std::size_t thread, const Program::Call& call, bool is_refused) {
  const TaskRecord& task = tasks_.at(call.task);
  const auto sizes = sizes_set_.find(thread);
  switch (call.verb) {
    case Verb::execute:
      if (!task.is_submitted)
        throw AdapterFailure("execute answered, but the port reported no call event for its task");
      return require_of_task(
          is_refused ? task.is_rejected : !task.is_rejected || program_.scenario.policy != Scenario::Policy::abort,
          "execute throws only for a rejected task, and always under the abort policy", call.task);
    case Verb::remove:
      return require_of_task(is_refused || task.is_dropped,
                             "remove succeeds only for a task that it took from the queue", call.task);
    case Verb::resize:
      return require(sizes != sizes_set_.end() && sizes->second.core == call.sizes.core &&
                         sizes->second.maximum == call.sizes.maximum,
                     Property::pool_follows_settings, "resize sets the sizes that it was given", thread);
    case Verb::core_timeout:
      // A port may leave the event out if the setting is as asked already.
      return require(
          (sizes == sizes_set_.end() ? state_.config.sizes : sizes->second).core_times_out == call.sizes.core_times_out,
          Property::pool_follows_settings, "core_timeout sets what it was given", thread);
    case Verb::shutdown:
      return require(state_.run_state >= RunState::shutdown, Property::rejected_after_shutdown,
                     "shutdown leaves the pool shut down", thread);
    case Verb::shutdown_now:
      return require(state_.run_state >= RunState::stop, Property::stop_drains_the_queue,
                     "shutdown_now leaves the pool stopped", thread);
    case Verb::await_termination:
      return require(is_refused || state_.run_state == RunState::terminated, Property::wait_is_never_early,
                     "a wait for termination ends in TERMINATED", thread);
    default: return;
  }
}

void Judge::require_of_task(bool holds, std::string_view rule, model::Id task) {
  if (!holds) throw Failure{{Property::one_fate, rule}, "task " + program_.task_names.at(task - 1)};
}

void Judge::accept(const model::Verdict& verdict, const std::optional<model::Event>& event) {
  if (!verdict.violation) return;
  const auto name_of_task = [this](model::Id task) { return program_.task_names.at(task - 1); };
  throw Failure{*verdict.violation, concerned_in(verdict.violation->property, event, state_, name_of_task).text};
}

}  // namespace tpe::audit
