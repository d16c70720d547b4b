#include "src/scenario/checker.h"

#include <algorithm>
#include <cstring>
#include <ranges>

namespace tpe::audit {

ThreadFactory Checker::thread_factory() {
  return [this](std::function<void()> body) {
    Thread thread(detail::platform::Thread::start(std::move(body), {}, 0));
    worker_threads_.push_back(simulation().thread_count() - 1);
    name_worker_thread(worker_threads_.back(), simulation().current_thread());
    return thread;
  };
}

bool Checker::is_worker_thread(engine::ThreadIndex thread) const {
  return std::ranges::count(worker_threads_, thread) > 0;
}

int Checker::live_worker_threads() const {
  return static_cast<int>(std::ranges::count_if(
      worker_threads_, [](engine::ThreadIndex thread) { return !simulation().has_ended(thread); }));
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
  hold_to_model(*pool_, e, *this);
  if (claim_ != nullptr && claim_->is_broken({e, state(), live_worker_threads()})) {
    has_broken_claim_ = true;
    simulation().halt();
  }
}

void Checker::on_join(engine::ThreadIndex thread) {
  for (Listener* listener : listeners_) listener->on_join(thread);
}

void Checker::before_step(const model::Event& event) {
  for (Listener* listener : listeners_) listener->on_event(event);
}

void Checker::on_fault(const engine::Option& option) {
  using Move = engine::Option::Move;
  if (option.move == Move::time_out) {
    for (Listener* listener : listeners_) listener->on_time_out(option.thread);
  }
  if (!keeps_history()) return;
  const char* what = option.move == Move::time_out        ? "(time-out fires)"
                     : option.move == Move::fail_to_start ? "(no thread to be had)"
                                                          : "(wakes for no reason)";
  note(option.thread, what);
}

void Checker::on_rest(bool time_outs_pending) {
  if (detail::platform::Tap* tap = detail::platform::Tap::installed) tap->on_rest();
  take_in_rest(time_outs_pending ? model::Rest::time_outs_pending : model::Rest::final);
  for (Listener* listener : listeners_) listener->on_rest();
}

void Checker::on_livelock() {
  require(false, model::Property::every_call_returns, "a run comes to rest within the step limit");
}

void Checker::on_crash(int signal) {
  note(std::string("(crashes with SIG") + sigabbrev_np(signal) + ")");
  require(false, model::Property::never_crashes, "no thread faults, aborts or lets an exception escape");
}

}  // namespace tpe::audit
