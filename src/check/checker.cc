#include "src/check/checker.h"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "src/check/model_fingerprint.h"
#include "tpe/detail/pool/pool.h"

namespace tpe {

struct detail::PoolAccess {
  static const Pool& of(const ThreadPoolExecutor& executor) { return *executor.pool_; }
};

namespace audit {
namespace {

using model::Kind;
using model::Property;

sim::Simulation& simulation() { return sim::Simulation::get(); }

// The two sides share no code, but list these enums in the same order; a slip there fails every run at once.
template <class To, class From>
To counterpart(From value) {
  return static_cast<To>(value);
}

}  // namespace

Tally& Tally::operator+=(const Tally& other) {
  std::ranges::transform(properties, other.properties, properties.begin(), std::plus());
  std::ranges::transform(events, other.events, events.begin(), std::plus());
  return *this;
}

void Checker::watch(const ThreadPoolExecutor& pool) { pool_ = &detail::PoolAccess::of(pool); }

ThreadFactory Checker::thread_factory() {
  return [this](std::function<void()> body) {
    Thread thread(detail::platform::Thread::start(std::move(body), {}, 0));
    worker_threads_.push_back(simulation().thread_count() - 1);
    if (is_recording()) {
      const auto is_our_reservation = [](const History::Line& line) {
        return line.thread == simulation().current_thread() && line.event && line.event->kind == Kind::reserve;
      };
      const auto reservation = std::find_if(history_.lines.rbegin(), history_.lines.rend(), is_our_reservation);
      name_thread(worker_threads_.back(), "w" + std::to_string(reservation->event.value_or(model::Event()).worker));
    }
    return thread;
  };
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

model::Event Checker::translate(const detail::Event& event) {
  model::Event e{.kind = counterpart<Kind>(event.effect),
                 .thread = simulation().current_thread(),
                 .worker = worker_for(event.worker),
                 .task = task_for(event.task),
                 .operation = counterpart<model::Operation>(event.operation)};
  switch (e.kind) {
    case Kind::call: e.priority = event.value; break;
    case Kind::reject: e.reason = counterpart<model::Reason>(event.value); break;
    case Kind::advance: e.state = counterpart<model::RunState>(event.value); break;
    case Kind::start: e.flag = this_task::is_interrupted(); break;  // what the task will really see
    case Kind::reconfigure: {
      const detail::Sizes sizes = pool_->settings().sizes;
      e.sizes = {sizes.core, sizes.maximum, sizes.core_times_out};
      break;
    }
    default: e.flag = event.value != 0;
  }
  return e;
}

void Checker::on_event(const detail::Event& event) {
  const model::Event e = translate(event);
  if (watch_.record) history_.lines.push_back({simulation().current_thread(), e});
  if (watch_.tally != nullptr) ++watch_.tally->events.at(static_cast<std::size_t>(e.kind));
  if (listener) listener(e);

  const auto worker = state_.workers.find(e.worker);
  follow_fate(e, worker == state_.workers.end() ? model::no_task : worker->second.task);
  model::Step next = model::step(std::move(state_), e);
  state_ = std::move(next.state);
  fingerprint_.reset();
  accept(next.verdict);
  compare_ctl();

  if (watch_.claim != nullptr && watch_.claim->is_broken({e, state_, live_worker_threads()})) {
    has_broken_claim_ = true;
    simulation().halt();
  }
}

void Checker::compare_ctl() {
  const detail::Ctl ctl = pool_->ctl();
  require(counterpart<model::RunState>(ctl.state()) == state_.run_state, Property::state_never_falls,
          "the ctl word holds the model's state");
  require(ctl.count() == state_.count(), Property::count_matches_workers,
          "the ctl word counts the workers that hold a place");
}

void Checker::follow_fate(const model::Event& event, model::Id task_on_worker) {
  const auto set = [this](model::Id task, Fate fate) {
    fates_.resize(std::max(fates_.size(), task + 1));
    fates_[task] = fate;
  };
  switch (event.kind) {
    case Kind::enqueue: return set(event.task, Fate::queued);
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
  if (!is_recording()) return;
  const char* what = option.move == Move::time_out        ? "(time-out fires)"
                     : option.move == Move::fail_to_start ? "(no thread to be had)"
                                                          : "(wakes for no reason)";
  history_.lines.push_back({option.thread, std::nullopt, what});
}

void Checker::on_rest(bool time_outs_pending) {
  require(true, Property::never_crashes, "a run comes to rest");
  accept(model::obligations(state_, time_outs_pending ? model::Rest::time_outs_pending : model::Rest::final));
  require(live_worker_threads() == state_.count(), Property::count_matches_workers,
          "at rest, the live worker threads are those that are counted");
}

void Checker::on_livelock() {
  require(false, Property::every_call_returns, "a run comes to rest within the step limit");
}

void Checker::on_crash(int signal) {
  note(std::string("(crashes with SIG") + sigabbrev_np(signal) + ")");
  require(false, Property::never_crashes, "no thread faults, aborts or lets an exception escape");
}

sim::Fingerprint Checker::fingerprint() {
  if (!fingerprint_) fingerprint_ = fingerprint_of(state_);
  return *fingerprint_;
}

void Checker::require(bool holds, Property property, std::string_view rule) {
  if (watch_.tally != nullptr) ++watch_.tally->properties.at(static_cast<std::size_t>(property));
  if (!holds) accept({model::Violation{property, rule}, {}});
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

void Checker::note(std::string text) {
  if (is_recording()) history_.lines.push_back({simulation().current_thread(), std::nullopt, std::move(text)});
}

void Checker::name_thread(sim::ThreadIndex thread, std::string name) {
  if (!is_recording()) return;
  history_.thread_names.resize(std::max(history_.thread_names.size(), thread + 1));
  history_.thread_names[thread] = std::move(name);
}

}  // namespace audit
}  // namespace tpe
