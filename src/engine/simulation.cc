#include "src/engine/simulation.h"

#include <stdexcept>
#include <utility>

#include "src/engine/crash_guard.h"

namespace tpe::engine {

Simulation::Simulation(Observer& observer, std::size_t most_steps, Homes homes)
    : Scheduler(observer), most_steps_(most_steps), homes_(std::move(homes)) {
  if (std::exchange(instance_, this) != nullptr) throw std::logic_error("only one simulation may exist at a time");
  fibers_.reserve(usual_threads);
}

Simulation::~Simulation() { instance_ = nullptr; }

ThreadIndex Simulation::spawn(std::function<void()> body) {
  write(spawn_order_);  // a thread's index depends on who spawned before
  auto whole_life = [this, body = std::move(body)]() mutable {
    std::exchange(body, nullptr)();
    release_locks();
  };
  const Fiber::Home home = homes_ ? homes_(fibers_.size()) : Fiber::Home();
  fibers_.push_back(std::make_unique<FiberThread>(std::move(whole_life), home));
  return add_thread(running_ == nullptr ? Starter::host : Starter::current_thread);
}

void Simulation::run(Strategy* strategy, Until until, Faults faults) {
  begin_phase(strategy, until, faults);
  steps_ = 0;
  const int signal = run_guarded([this] { run_threads(); });
  if (signal == 0) return;
  running_ = nullptr;
  blindfolds_ = 0;
  is_halted_ = true;
  if (signal == stuck_signal) return observer().on_livelock();
  observer().on_crash(signal);
}

void Simulation::run_threads() {
  next_ = is_halted_ ? nullptr : choose_fiber();
  while (next_ != nullptr && !is_halted_) {
    FiberThread& thread = *next_;
    running_ = &thread;
    thread.fiber.resume();
    running_ = nullptr;
    if (!thread.fiber.has_ended()) continue;
    thread.has_ended = true;
    end_current_thread();
    next_ = choose_fiber();
  }
}

void Simulation::halt() {
  is_halted_ = true;
  end_phase_at_this_rest();
  if (running_ != nullptr) running_->fiber.suspend();
}

[[gnu::flatten]] void Simulation::await_turn(const Operation& operation) {
  if (!is_observed()) return;
  release_locks();
  let_strategy_choose(operation);
}

void Simulation::forget(const LockState& lock) {
  for (const auto& thread : fibers_) std::erase(thread->locks_to_release, &lock);
}

// The list is read again after each point, since another thread may have destroyed a lock meanwhile.
void Simulation::release_locks() {
  std::vector<LockState*>& locks = running_->locks_to_release;
  while (!locks.empty()) {
    let_strategy_choose({&locks.front()->version, Operation::Use::write});
    if (locks.empty()) return;
    write(locks.front()->version);
    locks.front()->is_free = true;
    locks.erase(locks.begin());
  }
}

void Simulation::let_strategy_choose(const Operation& operation) {
  FiberThread& self = *running_;
  announce(current_thread(), operation);
  const bool is_chosen = std::exchange(self.is_chosen, false);
  const bool goes_on = can_go_on() && (is_chosen || (steps_ < most_steps_ && goes_on_unasked() && count_step()));
  if (!goes_on) {
    next_ = choose_fiber();
    if (next_ != &self) self.fiber.suspend();
  }
  change_wait(current_thread(), {});
}

// Returns null at rest.
[[gnu::flatten, gnu::noinline]] Simulation::FiberThread* Simulation::choose_fiber() {
  const Blindfold blindfold(*this);
  if (!count_step()) {
    observer().on_livelock();
    halt();
    return nullptr;
  }
  const std::optional<Option> chosen = choose_next();
  return chosen && !is_halted_ ? fibers_[chosen->thread].get() : nullptr;
}

bool Simulation::count_step() {
  note_progress();
  return ++steps_ <= most_steps_;
}

void Simulation::begin_operation() {
  await_turn({});
  running_->is_chosen = true;
}

bool Simulation::try_start_thread(std::function<void()> body, ThreadIndex& started) {
  if (can_start_fail()) write(spawn_order_);
  if (unobserved([this] { return decide_whether_start_fails(); })) return false;
  started = spawn(std::move(body));
  return true;
}

void Simulation::join(ThreadIndex thread) {
  await_turn({.wait = {.until_set = &fibers_.at(thread)->has_ended}});
  read(history_of(thread));
}

// Depends on the thread's own history alone.
std::uint64_t Simulation::unique_number() {
  return running_ == nullptr ? ++host_numbers_used_ : ((current_thread() + 1) << 32) + ++running_->numbers_used;
}

}  // namespace tpe::engine
