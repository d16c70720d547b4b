#include "src/sim/simulation.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "src/sim/crash_guard.h"

namespace tpe::sim {

using Move = Option::Move;

Simulation::Simulation(Observer& observer, std::size_t most_steps, Homes homes)
    : observer_(observer), most_steps_(most_steps), homes_(std::move(homes)) {
  if (std::exchange(instance_, this) != nullptr) throw std::logic_error("only one simulation may exist at a time");
}

Simulation::~Simulation() { instance_ = nullptr; }

ThreadIndex Simulation::spawn(std::function<void()> body) {
  write(spawn_order_);  // a thread's index depends on who spawned before
  auto whole_life = [this, body = std::move(body)]() mutable {
    std::exchange(body, nullptr)();
    release_locks();
  };
  const Fiber::Home home = homes_ ? homes_(threads_.size()) : Fiber::Home();
  Thread& thread = *threads_.emplace_back(std::make_unique<Thread>(std::move(whole_life), home));
  if (running_ != nullptr) thread.history = running_->history;
  return threads_.size() - 1;
}

void Simulation::run(Strategy* strategy, Until until, Faults faults) {
  strategy_ = strategy;
  until_ = until;
  faults_left_ = faults;
  steps_ = 0;
  latest_can_go_on_ = false;
  const int signal = run_guarded([this] { run_threads(); });
  if (signal == 0) return;
  running_ = nullptr;
  blindfolds_ = 0;
  is_halted_ = true;
  signal == stuck_signal ? observer_.on_livelock() : observer_.on_crash(signal);
}

void Simulation::run_threads() {
  next_ = is_halted_ ? nullptr : choose_next();
  while (next_ != nullptr && !is_halted_) {
    Thread& thread = *next_;
    running_ = &thread;
    thread.fiber.resume();
    running_ = nullptr;
    if (!thread.fiber.has_ended()) continue;
    thread.has_ended = true;
    latest_can_go_on_ = false;
    next_ = choose_next();
  }
}

void Simulation::halt() {
  is_halted_ = true;
  if (running_ != nullptr) running_->fiber.suspend();
}

void Simulation::before_access(Wait wait) {
  if (!is_observed()) return;
  release_locks();
  let_strategy_choose(wait);
}

void Simulation::release_later(LockState& lock) { running_->locks_to_release.push_back(&lock); }

void Simulation::forget(const LockState& lock) {
  for (const auto& thread : threads_) std::erase(thread->locks_to_release, &lock);
}

// The list is read again after each point, since another thread may have destroyed a lock meanwhile.
void Simulation::release_locks() {
  std::vector<LockState*>& locks = running_->locks_to_release;
  while (!locks.empty()) {
    let_strategy_choose({});
    if (locks.empty()) return;
    write(locks.front()->version);
    locks.front()->is_free = true;
    locks.erase(locks.begin());
  }
}

void Simulation::let_strategy_choose(Wait wait) {
  Thread& self = *running_;
  self.wait = wait;
  latest_can_go_on_ = self.can_run(now_) && !self.has_given_way;
  const bool is_scheduled = std::exchange(self.is_scheduled, false);
  if (!latest_can_go_on_ || (!is_scheduled && !goes_on_unasked(self))) {
    next_ = choose_next();
    if (next_ != &self) self.fiber.suspend();
  }
  self.wait = {};
}

// What choose_next would do, without listing the options.
bool Simulation::goes_on_unasked(Thread& thread) {
  if (steps_ >= most_steps_ || (strategy_ != nullptr && !strategy_->is_finished())) return false;
  note_progress();
  ++steps_;
  thread.history.add(static_cast<std::uint64_t>(Move::run));
  return true;
}

void Simulation::begin_operation() {
  before_access({});
  running_->is_scheduled = true;
}

void Simulation::give_way() { running_->has_given_way = true; }

std::size_t Simulation::pick(std::size_t count) {
  if (count < 2 || strategy_ == nullptr) return 0;
  const Blindfold blindfold(*this);
  latest_can_go_on_ = true;
  running_->history.add(static_cast<std::uint64_t>(Move::pick));  // or this state would pass for the one before it
  options_.assign(count, {Move::pick, latest_});
  const std::size_t picked = strategy_->choose(options_, *this);
  running_->history.add(picked);
  return picked;
}

Time Simulation::next_deadline() const {
  Time next = never;
  for (const auto& thread : threads_) {
    if (!thread->wait.is_over(now_)) next = std::min(next, thread->wait.deadline);
  }
  return next;
}

void Simulation::move_time_to_next_deadline() {
  if (const Time next = next_deadline(); next != never) now_ = next;
}

void Simulation::read(const Fingerprint& version) {
  if (is_observed()) running_->history.add(version);
}

void Simulation::write(Fingerprint& version) {
  if (!is_observed()) return;
  running_->history.add(version);
  version = running_->history;
}

// Returns null at rest.
Simulation::Thread* Simulation::choose_next() {
  const Blindfold blindfold(*this);
  note_progress();
  if (++steps_ > most_steps_) {
    observer_.on_livelock();
    halt();
    return nullptr;
  }
  options_.clear();
  list_runnable();
  const bool is_at_rest = options_.empty();
  list_time_outs();
  if (is_at_rest) {
    observer_.on_rest(!options_.empty() || next_deadline() != never);
    if (until_ == Until::final_rest && next_deadline() != never) {
      move_time_to_next_deadline();
      list_runnable();
    }
  }
  if (is_halted_ || options_.empty() || (is_at_rest && until_ == Until::quiet)) return nullptr;
  if (until_ == Until::quiet) std::erase_if(options_, [](const Option& o) { return o.move == Move::time_out; });
  list_spurious_wakes();
  list_early_timeouts();

  const Option option = decide();
  Thread& thread = *threads_[option.thread];
  if (option.move == Move::time_out && thread.wait.timed_out != nullptr) {
    *thread.wait.timed_out = true;
  } else if (option.move == Move::time_out) {
    --faults_left_.early_timeouts;
    now_ = thread.wait.deadline;
  }
  if (option.move == Move::wake_spuriously) --faults_left_.spurious_wakes;
  latest_ = option.thread;
  return &thread;
}

void Simulation::list_runnable() {
  if (latest_can_go_on_) add_option(Move::run, latest_);
  bool some_gave_way = false;
  for (ThreadIndex i = 0; i < threads_.size(); ++i) {
    if (!threads_[i]->can_run(now_) || (latest_can_go_on_ && i == latest_)) continue;
    threads_[i]->has_given_way ? void(some_gave_way = true) : add_option(Move::run, i);
  }
  if (options_.empty() && some_gave_way) begin_next_round();
}

// The next in the ring goes first. A choice here would multiply the schedules at every round of a long spin.
void Simulation::begin_next_round() {
  for (const auto& thread : threads_) thread->has_given_way = false;
  ThreadIndex next = (latest_ + 1) % threads_.size();
  while (!threads_[next]->can_run(now_)) next = (next + 1) % threads_.size();
  add_option(Move::run, next);
}

// Offered even to a thread that has been unparked, since the clock can win that race.
void Simulation::list_time_outs() {
  for (ThreadIndex i = 0; i < threads_.size(); ++i) {
    if (threads_[i]->wait.timed_out != nullptr) add_option(Move::time_out, i);
  }
}

void Simulation::list_spurious_wakes() {
  for (ThreadIndex i = 0; i < threads_.size() && faults_left_.spurious_wakes > 0; ++i) {
    if (threads_[i]->wait.is_park && !threads_[i]->can_run(now_)) add_option(Move::wake_spuriously, i);
  }
}

void Simulation::list_early_timeouts() {
  for (ThreadIndex i = 0; i < threads_.size() && faults_left_.early_timeouts > 0; ++i) {
    if (threads_[i]->wait.deadline != never && !threads_[i]->can_run(now_)) add_option(Move::time_out, i);
  }
}

void Simulation::add_option(Move move, ThreadIndex thread) {
  options_.push_back({move, thread, latest_can_go_on_ && thread != latest_});
}

Option Simulation::decide() {
  const bool is_free = options_.size() > 1 && strategy_ != nullptr;
  const Option option = options_.at(is_free ? strategy_->choose(options_, *this) : 0);
  threads_[option.thread]->history.add(static_cast<std::uint64_t>(option.move));
  if (option.move != Move::run && option.move != Move::start_thread) observer_.on_fault(option);
  return option;
}

Fingerprint Simulation::fingerprint() const {
  Fingerprint whole = observer_.fingerprint();
  for (const auto& thread : threads_) {
    whole.add(thread->history);
    if (thread->has_given_way) whole.add(1);
  }
  whole.add({latest_can_go_on_ ? latest_ + 1 : 0, static_cast<std::uint64_t>(now_)});
  return whole;
}

bool Simulation::try_start_thread(std::function<void()> body, ThreadIndex& started) {
  if (faults_left_.spawn_failures > 0) {
    write(spawn_order_);
    const Blindfold blindfold(*this);
    latest_can_go_on_ = true;
    options_ = {{Move::start_thread, latest_}, {Move::fail_to_start, latest_}};
    if (decide().move == Move::fail_to_start) {
      --faults_left_.spawn_failures;
      return false;
    }
  }
  started = spawn(std::move(body));
  return true;
}

void Simulation::join(ThreadIndex thread) {
  const Thread& joined = *threads_.at(thread);
  before_access({.until_set = &joined.has_ended});
  read(joined.history);
}

// Depends on the thread's own history alone.
std::uint64_t Simulation::unique_number() {
  return running_ == nullptr ? ++host_numbers_used_ : ((latest_ + 1) << 32) + ++running_->numbers_used;
}

}  // namespace tpe::sim
