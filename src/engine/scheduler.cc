#include "src/engine/scheduler.h"

#include <algorithm>

namespace tpe::engine {

using Move = Option::Move;

ThreadIndex Scheduler::add_thread(Starter starter) {
  threads_.push_back({.history = starter == Starter::host ? Fingerprint() : current().history});
  return threads_.size() - 1;
}

void Scheduler::begin_phase(Strategy* strategy, Until until, Faults faults) {
  strategy_ = strategy;
  until_ = until;
  faults_left_ = faults;
  has_begun_ = false;
}

std::optional<Option> Scheduler::choose_next() {
  current_can_go_on_ = can_go_on();
  options_.clear();
  list_runnable();
  const bool is_at_rest = options_.empty();
  if (is_at_rest || until_ == Until::final_rest) list_time_outs();
  if (is_at_rest) {
    observer_.on_rest(!options_.empty() || next_deadline() != never);
    if (until_ == Until::quiet) return std::nullopt;
    if (next_deadline() != never) {
      if (const std::optional<Option> wake = decide_on_wake_at_rest()) return take(*wake);
      move_time_to_next_deadline();
      list_runnable();
    }
  }
  if (options_.empty()) return std::nullopt;
  list_faults();
  return take(decide());
}

bool Scheduler::goes_on_unasked() {
  if (strategy_ != nullptr && !strategy_->is_finished()) return false;
  current().history.add(static_cast<std::uint64_t>(Move::run));
  return true;
}

void Scheduler::list_runnable() {
  if (current_can_go_on_) add_option(Move::run, current_);
  bool some_gave_way = false;
  for (ThreadIndex i = 0; i < threads_.size(); ++i) {
    if (!threads_[i].can_run(now_) || (current_can_go_on_ && i == current_)) continue;
    some_gave_way |= threads_[i].given_way != GivenWay::no;
    if (threads_[i].given_way == GivenWay::no) add_option(Move::run, i);
  }
  if (!some_gave_way) return;
  if (options_.empty()) return begin_next_round();
  list_out_of_turn();
}

// The next in the ring goes first. A free choice here would multiply the schedules at every round of a long spin.
void Scheduler::begin_next_round() {
  ThreadIndex next = (current_ + 1) % threads_.size();
  while (!threads_[next].can_run(now_)) next = (next + 1) % threads_.size();
  add_option(Move::run, next);
  recall(next);
  list_out_of_turn();
  for (Thread& thread : threads_) thread.given_way = GivenWay::no;
}

void Scheduler::list_out_of_turn() {
  for (ThreadIndex i = 0; i < threads_.size(); ++i) {
    if (threads_[i].given_way == GivenWay::busy && threads_[i].can_run(now_))
      options_.push_back({Move::run, i, true, true});
  }
}

// Once time has moved, it is too late to wake before the deadline.
std::optional<Option> Scheduler::decide_on_wake_at_rest() {
  if (faults_left_.spurious_wakes == 0 || !options_.empty()) return std::nullopt;
  std::vector<Option> wakes;
  for (ThreadIndex i = 0; i < threads_.size(); ++i) {
    if (threads_[i].is_parked(now_)) wakes.push_back({Move::wake_spuriously, i});
  }
  const std::size_t picked = decide_among(wakes.size() + 1);
  current_can_go_on_ = false;
  options_.clear();
  if (picked == 0) return std::nullopt;
  options_ = {wakes[picked - 1]};
  return decide();
}

// Offered even to a thread that has been unparked, since the clock can win that race.
void Scheduler::list_time_outs() {
  for (ThreadIndex i = 0; i < threads_.size(); ++i) {
    if (threads_[i].next.wait.timed_out != nullptr) add_option(Move::time_out, i);
  }
}

void Scheduler::list_faults() {
  for (ThreadIndex i = 0; i < threads_.size() && faults_left_.spurious_wakes > 0; ++i) {
    if (threads_[i].is_parked(now_)) add_option(Move::wake_spuriously, i);
  }
  for (ThreadIndex i = 0; i < threads_.size() && faults_left_.early_timeouts > 0; ++i) {
    if (threads_[i].next.wait.deadline != never && !threads_[i].can_run(now_)) add_option(Move::time_out, i);
  }
}

void Scheduler::add_option(Move move, ThreadIndex thread) {
  options_.push_back({move, thread, current_can_go_on_ && thread != current_});
}

Option Scheduler::decide() {
  const bool is_free = options_.size() > 1 && strategy_ != nullptr;
  const Option option = options_.at(is_free ? strategy_->choose(options_, *this) : 0);
  threads_[option.thread].history.add(static_cast<std::uint64_t>(option.move));
  if (option.move != Move::run && option.move != Move::start_thread) observer_.on_fault(option);
  return option;
}

Option Scheduler::take(const Option& option) {
  const Wait& wait = threads_[option.thread].next.wait;
  if (option.move == Move::time_out && wait.timed_out != nullptr) {
    *wait.timed_out = true;
  } else if (option.move == Move::time_out) {
    --faults_left_.early_timeouts;
    now_ = wait.deadline;
  }
  if (option.move == Move::wake_spuriously) --faults_left_.spurious_wakes;
  recall(option.thread);
  current_ = option.thread;
  has_begun_ = true;
  return option;
}

bool Scheduler::decide_whether_start_fails() {
  if (!can_start_fail()) return false;
  current_can_go_on_ = true;
  options_ = {{Move::start_thread, current_}, {Move::fail_to_start, current_}};
  const bool fails = decide().move == Move::fail_to_start;
  if (fails) --faults_left_.spawn_failures;
  return fails;
}

std::size_t Scheduler::decide_among(std::size_t count) {
  if (count < 2 || strategy_ == nullptr) return 0;
  current_can_go_on_ = true;
  current().history.add(static_cast<std::uint64_t>(Move::pick));  // or this state would pass for the one before it
  options_.assign(count, {Move::pick, current_});
  const std::size_t picked = strategy_->choose(options_, *this);
  current().history.add(picked);
  return picked;
}

void Scheduler::maybe_wake_late(Time deadline) {
  if (faults_left_.early_timeouts == 0 || deadline == never || deadline <= now_ || decide_among(2) == 0) return;
  --faults_left_.early_timeouts;
  now_ = deadline;
  observer_.on_fault({Move::time_out, current_});
}

Time Scheduler::next_deadline() const {
  Time next = never;
  for (const Thread& thread : threads_) {
    if (!thread.next.wait.is_over(now_)) next = std::min(next, thread.next.wait.deadline);
  }
  return next;
}

void Scheduler::move_time_to_next_deadline() {
  if (const Time next = next_deadline(); next != never) now_ = next;
}

Fingerprint Scheduler::fingerprint() const {
  Fingerprint whole = observer_.fingerprint();
  for (const Thread& thread : threads_) {
    whole.add(thread.history);
    if (thread.given_way != GivenWay::no) whole.add(static_cast<std::uint64_t>(thread.given_way));
  }
  whole.add({current_can_go_on_ ? current_ + 1 : 0, static_cast<std::uint64_t>(now_)});
  return whole;
}

}  // namespace tpe::engine
