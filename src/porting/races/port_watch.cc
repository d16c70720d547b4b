#include "src/porting/races/port_watch.h"

#include "src/porting/adapter.h"
#include "src/porting/concerned.h"

namespace tpe::audit {
namespace {

using model::Fate;
using model::Kind;
using model::Property;
using model::RunState;

constexpr std::string_view start_before_registering =
    "The worker was registered before its thread had been started, as in the JDK, and a registered worker cannot be "
    "rolled back. Start the thread first, and then report register.";

}  // namespace

PortWatch::PortWatch(const Program& program)
    : Judge(program.scenario.config, {.keeps_history = true, .follows_fates = true}),
      program_(program),
      tasks_(program.task_names.size() + 1) {
  history().task_names = program.task_names;
  for (std::size_t i = 0; i < program.setup_thread(); ++i) name_thread(i, "T" + std::to_string(i + 1));
  history().thread_names.insert(history().thread_names.end(), {"setup", "clean-up", "clean-up"});
}

void PortWatch::take_in_reply(std::size_t thread, const Reply& reply) {
  for (const auto& item : reply.events) std::visit([&](const auto& what) { on(thread, what); }, item);
}

void PortWatch::require_of_thread(bool holds, Property property, std::string_view rule, std::size_t thread) {
  if (!holds) throw Failure{{property, rule}, "the thread " + history().thread_names.at(thread)};
}

void PortWatch::on_failed_spawn(std::size_t thread) {
  const auto worker = reserved_.contains(thread) ? state().workers.find(reserved_[thread]) : state().workers.end();
  has_registered_too_soon_ |= worker != state().workers.end() && worker->second.phase != model::Phase::reserved;
}

bool PortWatch::has_run_a_task() const { return std::ranges::any_of(tasks_, &Seen::has_run); }

void PortWatch::on(std::size_t thread, model::Event event) {
  event.thread = thread;
  take_in(event);
}

void PortWatch::before_step(const model::Event& event) {
  if (event.kind == Kind::reserve) reserved_[event.thread] = event.worker;
  if (event.kind == Kind::reconfigure) sizes_set_[event.thread] = event.sizes;
  tasks_.at(event.task).is_submitted |= event.kind == Kind::call;
  if (event.kind != Kind::finish) return;
  const auto worker = state().workers.find(event.worker);
  if (worker == state().workers.end() || worker->second.phase != model::Phase::running) return;  // the model refuses it
  require_of_task(tasks_.at(worker->second.task).has_run, "a task that finishes has run", worker->second.task);
}

void PortWatch::on(std::size_t thread, const Note& note) {
  if (note.kind == Note::Kind::perform) {
    sizes_set_.erase(thread);
    this->note(thread, "> " + program_.calls.at(note.number).text);
  } else if (note.kind == Note::Kind::answer) {
    this->note(thread, note.is_refused ? "< refused" : "< ok");
    check_answer(thread, program_.calls.at(note.number), note.is_refused);
  } else {
    Seen& task = tasks_.at(note.number);
    const bool is_started = fate_of(note.number) == Fate::running;
    const bool is_on_caller =
        fate_of(note.number) == Fate::rejected && program_.scenario.policy == Scenario::Policy::caller_runs;
    if (!is_started || task.has_run) this->note(thread, "runs " + program_.task_names.at(note.number - 1));
    require_of_task(!task.has_run && (is_started || is_on_caller),
                    "a task runs once, after its start event or by the caller-runs policy", note.number);
    task.has_run = true;
  }
}

void PortWatch::check_answer(std::size_t thread, const Program::Call& call, bool is_refused) {
  const bool is_rejected = fate_of(call.task) == Fate::rejected;
  const auto sizes = sizes_set_.find(thread);
  switch (call.verb) {
    case Op::Verb::execute:
      if (!tasks_.at(call.task).is_submitted)
        throw AdapterFailure("execute answered, but the port reported no call event for its task");
      return require_of_task(
          is_refused ? is_rejected : !is_rejected || program_.scenario.policy != Scenario::Policy::abort,
          "execute throws only for a rejected task, and always under the abort policy", call.task);
    case Op::Verb::remove:
      return require_of_task(is_refused || fate_of(call.task) == Fate::dropped,
                             "remove succeeds only for a task that it took from the queue", call.task);
    case Op::Verb::resize:
      return require_of_thread(sizes != sizes_set_.end() && sizes->second.core == call.sizes.core &&
                                   sizes->second.maximum == call.sizes.maximum,
                               Property::pool_follows_settings, "resize sets the sizes that it was given", thread);
    case Op::Verb::core_timeout:
      // A port may leave the event out if the setting is as asked already.
      return require_of_thread((sizes == sizes_set_.end() ? state().config.sizes : sizes->second).core_times_out ==
                                   call.sizes.core_times_out,
                               Property::pool_follows_settings, "core_timeout sets what it was given", thread);
    case Op::Verb::shutdown:
      return require_of_thread(state().run_state >= RunState::shutdown, Property::rejected_after_shutdown,
                               "shutdown leaves the pool shut down", thread);
    case Op::Verb::shutdown_now:
      return require_of_thread(state().run_state >= RunState::stop, Property::stop_drains_the_queue,
                               "shutdown_now leaves the pool stopped", thread);
    case Op::Verb::await_termination:
      return require_of_thread(is_refused || state().run_state == RunState::terminated, Property::wait_is_never_early,
                               "a wait for termination ends in TERMINATED", thread);
    default: return;
  }
}

void PortWatch::require_of_task(bool holds, std::string_view rule, model::Id task) {
  if (!holds) throw Failure{{Property::one_fate, rule}, "task " + program_.task_names.at(task - 1)};
}

void PortWatch::on_violation() {
  const model::Violation& broken = violation().value();
  const bool is_for_the_order = has_registered_too_soon_ && broken.property == Property::count_matches_workers;
  throw Failure{broken, concerned_in(*this, [this](model::Id task) { return program_.task_names.at(task - 1); }).text,
                is_for_the_order ? start_before_registering : ""};
}

}  // namespace tpe::audit
