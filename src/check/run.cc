#include "src/check/run.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <limits>
#include <utility>

#include "src/check/diagnosis.h"
#include "src/check/primitives/primitives.h"
#include "src/check/program/whole_program.h"
#include "src/engine/search.h"

// For a debugger's breakpoint.
extern "C" [[gnu::noinline, gnu::visibility("hidden")]] void tpe_check_failed() { asm volatile(""); }

namespace tpe::checking {
namespace {

constexpr Action preempted{.done = "(is preempted)", .is_aside = true};
constexpr Action goes_out_of_turn{.done = "(goes on out of turn)", .is_aside = true};
constexpr Action times_out{.done = "(time jumps to its deadline)", .is_aside = true};
constexpr Action wakes{.done = "(wakes for no reason)", .is_aside = true};
constexpr Action fails_for_no_reason{.done = "(that fails for no reason)", .is_aside = true};
constexpr Action gets_no_thread{.done = "(no thread can be started)", .is_aside = true};

// How many steps time waits for busy threads. A sleep is meant to end, and a time-out is not.
constexpr std::int64_t patience_for_sleep = 10'000;
constexpr std::int64_t patience_for_time_out = 200'000;
constexpr std::int64_t patience_once_lost = 1'000;

}  // namespace

Run::Run(const check::detail::Program& program, std::vector<Suppression> suppressions, const std::atomic<Alarm>& alarm)
    : excuses(std::move(suppressions)), program_(program), alarm_(alarm) {
  instance_ = this;
}

Run::~Run() { instance_ = nullptr; }

Outcome Run::execute(engine::Strategy& strategy, const Limits& limits) {
  strategy_ = &strategy;
  limits_ = limits;
  reset();
  const auto call_body = [](void* run) -> void* {
    if (whole_program == nullptr) static_cast<Run*>(run)->require_instrumentation();
    static_cast<Run*>(run)->program_.body();
    return nullptr;
  };
  Thread& main = next_thread();
  simulation_->spawn([this, &main, call_body] { live(main, call_body, this); });
  simulation_->run(this, engine::Until::final_rest, limits.faults);
  if (!simulation_->is_halted() && !std::ranges::all_of(threads_, &Thread::has_ended)) {
    outcome_.finding = diagnose_deadlock(*this);
    tpe_check_failed();
  }
  outcome_.end_state = simulation_->fingerprint();
  outcome_.was_checked = !reprise.is_going_on();
  if (!outcome_.was_checked) reprise.forbid();
  clear_up();
  return std::move(outcome_);
}

void Run::clear_up() {
  simulation_.reset();
  descriptors.clear();
  for (Thread* const thread : threads_) {
    thread->wipe_locals();
    if (!thread->keys.empty()) homes.visit(thread->index, [thread] { forget_keys(*thread); });
  }
  if (whole_program != nullptr) {
    whole_program->end_run(outcome_);
    heap.end_process();
  } else if (heap.end_run() == Heap::Left::blocks) {
    note_outside_effect();
  }
}

void Run::reset() {
  if (whole_program != nullptr) whole_program->begin_run();
  outcome_ = {};
  threads_.clear();
  object_numbers_.clear();
  reprise.begin_run(strategy_->first_change());
  excuses.begin_run();
  descriptor_lives.clear();
  annotated.clear();
  labels_of_this_run_.clear();
  pools.clear();
  footprints.begin_run();
  memory.forget();
  trace.clear();
  wait_table_.fill({});
  steps_ = latest_time_ = time_moved_at_step_ = latest_news_at_step_ = 0;
  has_hurried_time_out_ = is_redundant_ = false;
  simulation_.emplace(static_cast<engine::Observer&>(*this), std::numeric_limits<std::size_t>::max(),
                      [this](engine::ThreadIndex thread) { return homes.fresh_home(thread); });
}

// A compiler may be given -fsanitize=thread and still leave it out, as g++ does when it optimises at link time.
void Run::require_instrumentation() {
  bool flag = false;
  program_.probe(flag);
  if (std::exchange(current->accesses_since_step, 0) == 0) {
    const Call call;
    fail({check::Failure::unsupported,
          "the file that calls explore reports no access, so it has lost the instrumentation",
          {},
          "Compile it with -fno-lto, after any -flto."});
  }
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
  if (engine::ThreadIndex index = 0; !simulation_->try_start_thread(body, index)) return nullptr;
  Thread& thread = next_thread();
  parent.release(thread.clock);
  thread.blocked_signals = parent.blocked_signals;
  thread.started_in = footprints.latest_of(parent.index);
  return &thread;
}

void Run::live(Thread& thread, void* (*function)(void*), void* argument) {
  errno = 0;
  if (thread.index != 0) footprints.of(thread.index).starter = thread.started_in;
  current = &thread;
  thread.result = call_thread_function(function, argument);
  destroy_thread_locals(thread);
  if (whole_program != nullptr) exit_if_last_thread();
  end_thread();
  current = nullptr;
}

void Run::fail(Finding finding) {
  outcome_.finding = std::move(finding);
  tpe_check_failed();
  simulation_->halt();
  __builtin_unreachable();
}

void Run::exit() {
  outcome_.has_left_threads = std::ranges::count(threads_, false, &Thread::has_ended) > 1;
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
    if (wait_of(*thread).deadline == engine::never || wait_of(*thread).is_over(simulation_->now())) continue;
    if (next_due == nullptr || wait_of(*thread).deadline < wait_of(*next_due).deadline) next_due = thread;
  }
  if (next_due == nullptr) return;
  const bool is_sleep = next_due->next_object == nullptr;
  const std::int64_t patience = is_sleep ? (caveats().has_hurried_time ? patience_once_lost : patience_for_sleep)
                                         : (has_hurried_time_out_ ? patience_once_lost : patience_for_time_out);
  if (steps_ - time_moved_at_step_ < patience) return;
  caveats().has_hurried_time = true;
  has_hurried_time_out_ = has_hurried_time_out_ || !is_sleep;
  footprints.of(simulation_->current_thread()).footprint = engine::Footprint::everything();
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

bool Run::is_own_atomic(Site site) {
  const SourceFrame::Owner owner = own_atomics_.owner_of(site, calls);
  return owner != SourceFrame::Owner::system && (owner != SourceFrame::Owner::tpe || limits_.inside_tpe_locks);
}

std::size_t Run::pick_stale_store(std::size_t older_stores) {
  const std::size_t picked = simulation_->pick(older_stores + 1);
  if (picked != 0) ++outcome_.stale_reads;
  return picked;
}

bool Run::fails_spuriously(const Thread& thread) {
  if (outcome_.spurious_failures >= limits_.spurious_failures || thread.initialisers > 0 || simulation_->pick(2) == 0)
    return false;
  ++outcome_.spurious_failures;
  trace.push_back({.action = &fails_for_no_reason, .site = thread.next.site, .thread = thread.index});
  return true;
}

void Run::note_outside_effect() {
  if (ends_at_outside_effect_) std::_Exit(0);
  has_had_outside_effect_ = true;
}

void Run::reach(std::string_view label) {
  note_outside_effect();
  auto entry = labels_.find(label);
  if (entry == labels_.end()) entry = labels_.emplace(label, 0).first;
  if (std::ranges::count(labels_of_this_run_, &entry->second) > 0) return;
  labels_of_this_run_.push_back(&entry->second);
  ++entry->second;
}

bool Run::owns(Address address) const {
  if (whole_program != nullptr) return true;
  const AddressSpace::Part part = AddressSpace::part_at(address);
  return part == AddressSpace::Part::stack || part == AddressSpace::Part::thread_locals ||
         address - address_of(wait_table_.data()) < wait_table_.size() || heap.was_allocated_in_this_run(address);
}

void* Run::in_wait_table(const volatile void* address) {
  const Address offset = address_of(address) - address_of(program_.wait_table);
  return program_.wait_table != nullptr && offset < wait_table_.size() ? &wait_table_[offset] : nullptr;
}

std::size_t Run::choose(std::span<const engine::Option> options, const engine::Subject& subject) {
  std::size_t taken = 0;
  try {
    taken = strategy_->choose(options, subject);
  } catch (const engine::NotDeterministic&) {
    // It goes on to its end, since it may be in the middle of changing something that outlives it.
    static engine::Replay first_options({});
    strategy_ = &first_options;
    outcome_.has_diverged = true;
  }
  // A pick belongs to a stretch of its own thread, which has none yet if it took over without a decision.
  if (options[taken].move == engine::Option::Move::pick) footprints.of(options[taken].thread);
  is_redundant_ = strategy_->is_finished();
  if (!is_redundant_) reprise.note_decision(outcome_.decisions);
  footprints.note_decision(options[taken], outcome_.decisions, is_redundant_);
  if (taken != 0) outcome_.schedule.emplace_hint(outcome_.schedule.end(), outcome_.decisions, taken);
  ++outcome_.decisions;
  if (options[taken].preempts) {
    ++outcome_.preemptions;
    if (simulation_->can_go_on()) note_aside(preempted, simulation_->current_thread());
    if (options[taken].is_out_of_turn) go_out_of_turn(options[taken].thread);
  }
  return taken;
}

// A thread that has held time up is most likely in an endless loop, of which a few more rounds show as much as many.
void Run::go_out_of_turn(engine::ThreadIndex thread) {
  note_aside(goes_out_of_turn, thread);
  if (caveats().has_hurried_time) threads_[thread]->loop.shorten_turn();
}

void Run::on_fault(const engine::Option& option) {
  using Move = engine::Option::Move;
  note_aside(option.move == Move::time_out        ? times_out
             : option.move == Move::fail_to_start ? gets_no_thread
                                                  : wakes,
             option.thread);
}

void Run::note_aside(const Action& action, engine::ThreadIndex thread) {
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
