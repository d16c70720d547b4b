#include "src/check/checker.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <ranges>

#include "src/check/model_fingerprint.h"

namespace tpe::audit {
namespace {

using model::Kind;
using model::Property;

sim::Simulation& simulation() { return sim::Simulation::get(); }

}  // namespace

Tally& Tally::operator+=(const Tally& other) {
  std::ranges::transform(properties, other.properties, properties.begin(), std::plus());
  std::ranges::transform(events, other.events, events.begin(), std::plus());
  return *this;
}

std::vector<Property> Tally::untested_properties() const {
  std::vector<Property> untested;
  for (std::size_t i = 0; i < properties.size(); ++i) {
    if (properties.at(i) == 0) untested.push_back(static_cast<Property>(i));
  }
  return untested;
}

ThreadFactory Checker::thread_factory() {
  return [this](std::function<void()> body) {
    Thread thread(detail::platform::Thread::start(std::move(body), {}, 0));
    worker_threads_.push_back(simulation().thread_count() - 1);
    if (is_recording()) name_worker_thread();
    return thread;
  };
}

// A thread that replaces a deserter is started with no reservation, and takes over the deserter's lane.
void Checker::name_worker_thread() {
  const sim::ThreadIndex starter = simulation().current_thread();
  const auto is_our_reservation = [starter](const History::Line& line) {
    return line.thread == starter && line.event && line.event->kind == Kind::reserve;
  };
  const auto found = std::find_if(history_.lines.rbegin(), history_.lines.rend(), is_our_reservation);
  const bool has_reserved = found != history_.lines.rend();
  name_thread(worker_threads_.back(),
              has_reserved ? "w" + std::to_string(found->event->worker) : history_.thread_names.at(starter));
}

bool Checker::is_worker_thread(sim::ThreadIndex thread) const {
  return std::ranges::count(worker_threads_, thread) > 0;
}

int Checker::live_worker_threads() const {
  return static_cast<int>(
      std::ranges::count_if(worker_threads_, [](sim::ThreadIndex thread) { return !simulation().has_ended(thread); }));
}

void Checker::name_task(TaskId id, model::Id task) { tasks_.emplace_back(detail::TaskAccess::number(id), task); }
void Checker::expect_task(model::Id task) { expected_tasks_.emplace_back(simulation().current_thread(), task); }
void Checker::stop_expecting(model::Id task) {
  std::erase(expected_tasks_, std::pair(simulation().current_thread(), task));
}

model::Id Checker::task_for(std::uint64_t number) {
  if (number == 0) return model::no_task;
  for (const auto& [known, task] : tasks_) {
    if (known == number) return task;
  }
  for (const auto& [thread, task] : std::views::reverse(expected_tasks_)) {
    if (thread != simulation().current_thread()) continue;
    const model::Id named = tasks_.emplace_back(number, task).second;
    stop_expecting(named);
    return named;
  }
  throw std::logic_error("an event names a task that the harness does not know");
}

model::Id Checker::worker_for(std::uint64_t number) {
  if (number == 0) return 0;
  if (std::ranges::count(workers_, number) == 0) workers_.push_back(number);
  return static_cast<model::Id>(std::ranges::find(workers_, number) - workers_.begin()) + 1;
}

void Checker::on_event(const detail::event::Any& event) {
  if (const auto* creation = std::get_if<detail::event::Create>(&event)) {
    pool_ = creation->pool;
    return;
  }
  model::Event e = to_model(event, simulation().current_thread());
  e.worker = worker_for(e.worker);
  e.task = task_for(e.task);
  if (watch_.record) history_.lines.push_back({simulation().current_thread(), e});
  if (watch_.tally != nullptr) ++watch_.tally->events.at(static_cast<std::size_t>(e.kind));
  for (Listener* listener : listeners_) listener->on_event(e);

  const auto worker = state().workers.find(e.worker);
  follow_fate(e, worker == state().workers.end() ? model::no_task : worker->second.task);
  fingerprint_.reset();
  accept(judge_.judge(e, *pool_));

  if (watch_.claim != nullptr && watch_.claim->is_broken({e, state(), live_worker_threads()})) {
    has_broken_claim_ = true;
    simulation().halt();
  }
}

void Checker::on_join(sim::ThreadIndex thread) {
  for (Listener* listener : listeners_) listener->on_join(thread);
}

void Checker::follow_fate(const model::Event& event, model::Id task_on_worker) {
  const auto set = [this](model::Id task, Fate fate) {
    fates_.resize(std::max(fates_.size(), task + 1));
    fates_[task] = fate;
  };
  switch (event.kind) {
    case Kind::enqueue: return set(event.task, Fate::queued);
    case Kind::register_: return set(task_on_worker, Fate::queued);
    case Kind::hand_off: return set(event.task, Fate::queued);
    case Kind::start: return set(event.task, Fate::running);
    case Kind::finish: return set(task_on_worker, Fate::ran);
    case Kind::reject: return set(event.task, Fate::rejected);
    case Kind::drain: return set(event.task, Fate::drained);
    case Kind::drop: return set(event.task, Fate::dropped);
    default: return;
  }
}

void Checker::on_fault(const sim::Option& option) {
  using Move = sim::Option::Move;
  if (option.move == Move::time_out) {
    for (Listener* listener : listeners_) listener->on_time_out(option.thread);
  }
  if (!is_recording()) return;
  const char* what = option.move == Move::time_out        ? "(time-out fires)"
                     : option.move == Move::fail_to_start ? "(no thread to be had)"
                                                          : "(wakes for no reason)";
  history_.lines.push_back({option.thread, std::nullopt, what});
}

void Checker::on_rest(bool time_outs_pending) {
  if (detail::platform::Tap* tap = detail::platform::Tap::installed) tap->on_rest();
  accept(judge_.judge_rest(time_outs_pending ? model::Rest::time_outs_pending : model::Rest::final));
  for (Listener* listener : listeners_) listener->on_rest();
}

void Checker::on_livelock() {
  require(false, Property::every_call_returns, "a run comes to rest within the step limit");
}

void Checker::on_crash(int signal) {
  note(std::string("(crashes with SIG") + sigabbrev_np(signal) + ")");
  require(false, Property::never_crashes, "no thread faults, aborts or lets an exception escape");
}

sim::Fingerprint Checker::fingerprint() {
  if (!fingerprint_) fingerprint_ = fingerprint_of(state());
  return *fingerprint_;
}

void Checker::uphold(bool holds, Property property, std::string_view rule) {
  if (!holds) accept({model::Violation{property, rule}, {}});
}

void Checker::require_if(bool premise, bool holds, Property property, std::string_view rule) {
  if (!premise) return;
  if (watch_.tally != nullptr) ++watch_.tally->properties.at(static_cast<std::size_t>(property));
  uphold(holds, property, rule);
}

void Checker::accept(const model::Verdict& verdict) {
  if (watch_.tally != nullptr) {
    for (auto bits = verdict.tested.to_ullong(); bits != 0; bits &= bits - 1) {
      ++watch_.tally->properties.at(static_cast<std::size_t>(std::countr_zero(bits)));
    }
  }
  if (!verdict.violation) return;
  if (!violation_) violation_ = verdict.violation;
  simulation().halt();
}

void Checker::note(sim::ThreadIndex thread, std::string text) {
  if (is_recording()) history_.lines.push_back({thread, std::nullopt, std::move(text)});
}

void Checker::name_thread(sim::ThreadIndex thread, std::string name) {
  if (!is_recording()) return;
  history_.thread_names.resize(std::max(history_.thread_names.size(), thread + 1));
  history_.thread_names[thread] = std::move(name);
}

}  // namespace tpe::audit
