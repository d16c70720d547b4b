#include "src/check/runtime/run.h"

#include <algorithm>
#include <cerrno>
#include <limits>
#include <utility>

#include "src/check/runtime/diagnosis.h"
#include "src/check/runtime/primitives/primitives.h"
#include "src/sim/search.h"

namespace tpe::checking {
namespace {

constexpr Action preempted{.done = "(is preempted)", .is_aside = true};
constexpr Action times_out{.done = "(time jumps to its deadline)", .is_aside = true};
constexpr Action wakes{.done = "(wakes for no reason)", .is_aside = true};
constexpr Action gets_no_thread{.done = "(no thread can be started)", .is_aside = true};

// How many steps time waits for busy threads. A sleep is meant to end, and a time-out is not.
constexpr std::int64_t patience_for_sleep = 10'000;
constexpr std::int64_t patience_for_time_out = 200'000;
constexpr std::int64_t patience_once_lost = 1'000;

}  // namespace

Run::Run(const check::detail::Program& program, const std::atomic<Alarm>& alarm) : program_(program), alarm_(alarm) {
  instance_ = this;
}

Run::~Run() { instance_ = nullptr; }

Outcome Run::execute(sim::Strategy& strategy, const Limits& limits) {
  strategy_ = &strategy;
  limits_ = limits;
  reset();
  const auto call_body = [](void* run) -> void* {
    static_cast<Run*>(run)->program_.body();
    return nullptr;
  };
  Thread& main = next_thread();
  simulation_->spawn([this, &main, call_body] { live(main, call_body, this); });
  simulation_->run(this, sim::Simulation::Until::final_rest, limits.faults);
  if (!simulation_->is_halted() && !std::ranges::all_of(threads_, &Thread::has_ended)) {
    outcome_.finding = diagnose_deadlock(*this);
  }
  outcome_.end_state = simulation_->fingerprint();
  simulation_.reset();
  heap.end_run();
  return std::move(outcome_);
}

void Run::reset() {
  outcome_ = {};
  threads_.clear();
  object_numbers_.clear();
  shadow.clear();
  pools.clear();
  footprints.begin_run();
  trace.clear();
  wait_table_.fill({});
  steps_ = latest_time_ = time_moved_at_step_ = 0;
  has_hurried_time_out_ = is_redundant_ = false;
  simulation_.emplace(static_cast<sim::Observer&>(*this), std::numeric_limits<std::size_t>::max(),
                      [this](sim::ThreadIndex thread) { return homes.fresh_home(thread); });
}

Thread& Run::next_thread() {
  if (threads_.size() == thread_storage_.size()) thread_storage_.emplace_back();
  Thread& thread = thread_storage_[threads_.size()];
  thread.reset(static_cast<std::uint16_t>(threads_.size()));
  thread.tick();
  return *threads_.emplace_back(&thread);
}

Thread* Run::start_thread(Thread& parent, void* (*function)(void*), void* argument) {
  const auto body = [this, index = threads_.size(), function, argument] { live(*threads_[index], function, argument); };
  footprints.of(parent.index).footprint.writes.set(Footprints::number_of_thread_starts);
  if (sim::ThreadIndex index = 0; !simulation_->try_start_thread(body, index)) return nullptr;
  Thread& thread = next_thread();
  parent.release(thread.clock);
  return &thread;
}

void Run::live(Thread& thread, void* (*function)(void*), void* argument) {
  forget_keys(thread);
  errno = 0;
  current = &thread;
  thread.result = call_thread_function(function, argument);
  destroy_thread_locals(thread);
  end_thread();
  current = nullptr;
}

void Run::fail(Finding finding) {
  outcome_.finding = std::move(finding);
  simulation_->halt();
  __builtin_unreachable();
}

void Run::count_steps(int count) {
  steps_ += count;
  if (steps_ > limits_.steps) fail(diagnose_livelock(*this));
  if (simulation_->now() != latest_time_) {
    latest_time_ = simulation_->now();
    time_moved_at_step_ = steps_;
  }
  if (alarm_.load(std::memory_order_relaxed) == Alarm::out_of_time) {
    outcome_.was_cut_off = true;
    simulation_->halt();
  }
}

void Run::hurry_time_if_overdue() {
  const Thread* next_due = nullptr;
  for (const Thread* thread : threads_) {
    if (thread->wait.deadline == sim::never || thread->wait.is_over(simulation_->now())) continue;
    if (next_due == nullptr || thread->wait.deadline < next_due->wait.deadline) next_due = thread;
  }
  if (next_due == nullptr) return;
  const bool is_sleep = next_due->next_object == nullptr;
  const std::int64_t patience = is_sleep ? (caveats().has_hurried_time ? patience_once_lost : patience_for_sleep)
                                         : (has_hurried_time_out_ ? patience_once_lost : patience_for_time_out);
  if (steps_ - time_moved_at_step_ < patience) return;
  caveats().has_hurried_time = true;
  has_hurried_time_out_ = has_hurried_time_out_ || !is_sleep;
  footprints.of(simulation_->current_thread()).footprint = sim::Footprint::everything();
  simulation_->move_time_to_next_deadline();
}

Object& Run::object_at(const volatile void* address) {
  const auto [number, is_new] = object_numbers_.find_or_add(address_of(address));
  if (number == objects_.size()) objects_.emplace_back();
  Object& object = objects_[number];
  if (is_new) {
    object.reset(address_of(address));
    object.number = footprints.number_of(object.address);
    const std::size_t offset = object.address % sizeof(std::uint64_t);
    if (offset != 0) object.version = object_at(static_cast<const volatile char*>(address) - offset).version;
  }
  return object;
}

bool Run::owns(Address address) const {
  const AddressSpace::Part part = AddressSpace::part_at(address);
  return part == AddressSpace::Part::stack || part == AddressSpace::Part::thread_locals ||
         address - address_of(wait_table_.data()) < wait_table_.size() || heap.was_allocated_in_this_run(address);
}

void* Run::in_wait_table(const volatile void* address) {
  const Address offset = address_of(address) - address_of(program_.wait_table);
  return program_.wait_table != nullptr && offset < wait_table_.size() ? &wait_table_[offset] : nullptr;
}

std::size_t Run::choose(std::span<const sim::Option> options, const sim::Subject& subject) {
  std::size_t taken = 0;
  try {
    taken = strategy_->choose(options, subject);
  } catch (const sim::NotDeterministic&) {
    // It goes on to its end, since it may be in the middle of changing something that outlives it.
    static sim::Replay first_options({});
    strategy_ = &first_options;
    outcome_.has_diverged = true;
  }
  is_redundant_ = strategy_->is_finished();
  is_redundant_ ? footprints.close() : footprints.begin_stretch(options[taken].thread, outcome_.decisions);
  if (taken != 0) outcome_.schedule.emplace_hint(outcome_.schedule.end(), outcome_.decisions, taken);
  ++outcome_.decisions;
  if (options[taken].preempts) {
    ++outcome_.preemptions;
    note_aside(preempted, simulation_->current_thread());
  }
  return taken;
}

void Run::on_fault(const sim::Option& option) {
  using Move = sim::Option::Move;
  note_aside(option.move == Move::time_out        ? times_out
             : option.move == Move::fail_to_start ? gets_no_thread
                                                  : wakes,
             option.thread);
}

void Run::note_aside(const Action& action, sim::ThreadIndex thread) {
  trace.push_back({.action = &action, .site = threads_[thread]->next.site, .thread = threads_[thread]->index});
}

void Run::on_rest(bool time_outs_pending) {
  if (is_redundant_) return;
  outcome_.finding = pools.judge_rest(threads_, time_outs_pending);
  if (outcome_.finding) simulation_->halt();
}

void Run::on_livelock() {
  if (alarm_ == Alarm::out_of_time) {
    outcome_.was_cut_off = true;
  } else {
    outcome_.finding = diagnose_stuck(*this, alarm_);
  }
}

void Run::on_crash(int signal) { outcome_.finding = diagnose_crash(*this, signal); }

}  // namespace tpe::checking
