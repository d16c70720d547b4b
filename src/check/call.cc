#include "src/check/call.h"

#include <ranges>

#include "src/check/diagnosis.h"
#include "src/check/program/whole_program.h"
#include "src/check/symbols.h"
#include "src/engine/crash_guard.h"

namespace tpe::checking {
namespace {

using Pace = LoopWatch::Pace;

constexpr Action gives_way{.done = "(has run for long, and gives way)", .is_aside = true};
constexpr Action spins{.done = "(is spinning, and gives way)", .is_aside = true};

constexpr int patience_for_plain_work = 100'000;  // in steps of the run

constexpr const char* local_has_ended = "a local variable is used after its function has returned";

Address up_to_page(Address address) { return (address + page_size - 1) / page_size * page_size; }

}  // namespace

bool Call::is_from_standard_library() const {
  const std::vector<SourceFrame>& frames = frames_at(pc_);
  return frames.empty() || frames.front().owner == SourceFrame::Owner::system;
}

void Call::step(const Action& action, Object* object, Kind kind, const Wait& wait, std::int64_t value) {
  // A static is initialised in one run only. With no choice inside it, a schedule fits with or without it.
  take_step({.action = &action, .site = site(), .value = value}, object, kind, wait,
            thread_->initialisers + thread_->indivisible_scopes == 0);
}

void Call::step_at_once(const Action& action, Object* object, Kind kind, const Wait& wait, std::int64_t value) {
  take_step({.action = &action, .site = site(), .value = value}, object, kind, wait, false);
}

void Call::take_step(Step step, Object* object, Kind kind, const Wait& wait, bool is_preemptible) {
  Thread& self = *thread_;
  engine::Simulation& simulation = run().simulation();
  step.thread = self.index;
  step.object = object == nullptr ? 0 : object->address;
  self.next = step;
  self.next_object = object;
  self.frame = frame_;
  run().count_steps(1);

  const Pace pace = self.loop.pace_of(kind, step.site, step.object);
  const engine::Time called_at = simulation.now();
  const bool must_wait = !wait.is_over(called_at);
  const bool is_giving_way = !must_wait && (pace == Pace::end_of_spin || pace == Pace::end_of_turn);
  if (is_giving_way) give_way(pace);
  if (pace == Pace::usual) run().note_news();
  if (pace == Pace::repeating && is_preemptible && run().threads().size() > 1) run().caveats().has_folded_loop = true;
  if (must_wait) {
    run().trace.emplace_back(step).is_waiting = true;
    if (object != nullptr && !run().footprints.is_by_steps) contend_for(*object);
    self.waiting_since_step = run().steps();
    if (wait.until_set != &self.loop.is_fresh) self.loop.forget();
  }
  if (must_wait || is_giving_way || (is_preemptible && pace == Pace::usual)) {
    const auto use = kind == Kind::change ? engine::Operation::Use::write : engine::Operation::Use::read;
    simulation.await_turn({object == nullptr ? nullptr : object->version, use, wait});
    self.is_spinning = false;
    run().footprints.note_scheduling_point(self.index, simulation.now());
    simulation.maybe_wake_late(wait.deadline);
  }
  if (run().footprints.is_by_steps && !wait.is_sure(called_at)) note_wait(object, wait);

  simulation.read({step.site.pc, run().calls.digest_of(step.site.callers)});
  self.accesses_since_step = 0;
  self.loop.note(kind, step.site, step.object);
  is_repeating_ = pace == Pace::repeating;
  has_told_step_ = !is_repeating_ && *step.action->done != '\0';
  told_step_ = run().trace.size();
  if (has_told_step_) run().trace.push_back(step);
}

// Tells the unbounded search what this step could not have come before.
void Call::note_wait(const Object* object, const Wait& wait) const {
  engine::Stretch& step = stretch();
  step.has_timed_out |= wait.deadline <= now();
  const bool is_for_one_holder = object != nullptr && object->freed_in && wait.deadline == engine::never;
  const bool is_first = step.footprint.is_empty() && !step.may_wait && !step.enabler;
  if (!is_for_one_holder || !is_first) {
    step.may_wait = true;
    return;
  }
  step.enabler = object->freed_in;
  step.rival = object->taken_in;
}

void Call::give_way(Pace pace) {
  thread_->is_spinning = pace == Pace::end_of_spin;
  if (!thread_->is_spinning && run().threads().size() > 1) run().caveats().has_ended_turn = true;
  tell(thread_->is_spinning ? spins : gives_way);
  stretch().is_contested = true;
  run().hurry_time_if_overdue();
  using enum engine::Scheduler::GivenWay;
  run().simulation().give_way(thread_->is_spinning ? spinning : busy);
}

void Call::tell(const Action& action, const Object* object, std::int64_t value) {
  run().trace.push_back({&action, site(), value, object == nullptr ? 0 : object->address, thread_->index});
  has_told_step_ = false;
}

void Call::retell(const Action& action, std::int64_t value) {
  if (!has_told_step_) return;
  run().trace[told_step_].action = &action;
  run().trace[told_step_].value = value;
}

void Call::retell_orders(Step::Order load, Step::Order store) {
  if (!has_told_step_) return;
  run().trace[told_step_].load = load;
  run().trace[told_step_].store = store;
}

void Call::read(const Object& object) const {
  run().simulation().read(*object.version);
  stretch().footprint.reads.set(object.number);
}

void Call::write(Object& object) const {
  run().simulation().write(*object.version);
  stretch().footprint.writes.set(object.number);
  for (const Thread* const other : run().threads()) {
    if (other->next_object == &object && run().wait_of(*other).until_set != nullptr) stretch().is_contested = true;
  }
}

void Call::change(Object& object) {
  thread_->loop.forget();
  change_for_others(object);
}

void Call::change_for_others(Object& object) {
  write(object);
  for (Thread* const other : run().threads()) {
    if (other == thread_ || !other->loop.has_looked_at(object.address)) continue;
    other->loop.forget();
    if (std::exchange(other->is_spinning, false)) run().simulation().recall(other->index);
  }
}

void Call::check_access(Address address, std::size_t size, Touch touch) {
  if (AddressSpace::is_variable(address)) require_alive(address);
  Shadow& shadow = run().shadow;
  if (shadow.is_covered(address, size, thread_->index, thread_->moment(), touch)) return;
  if (writes(touch) && !run().has_had_outside_effect() && !run().owns(address)) run().note_outside_effect();
  const Access access = access_here(touch);
  const std::span<const Conflict> conflicts = shadow.record(address, size, access, thread_->clock);
  if (shadow.is_full()) refuse("one run touches more memory than 1 GiB of records can follow");
  if (!conflicts.empty()) judge_conflicts(access, conflicts);
  if (is_variable_of_another(address)) share_variable(address, access);
}

// A destructor begins by storing the table that is there already, which harms no one. But an earlier run may have left
// it there for a constructor.
void Call::touch_table_pointer(const void* address, bool is_same) {
  thread_->loop.has_written |= AddressSpace::part_at(address_of(address)) != AddressSpace::Part::stack ||
                               is_variable_of_another(address_of(address));
  run().reprise.note_access(address_of(address), sizeof(void*), Touch::write);
  if (is_variable_of_another(address_of(address))) note_sharing(address_of(address));
  if (!run().checks_accesses()) return;
  const bool is_harmless = is_same && !run().shadow.is_untouched(address_of(address));
  check_access(address_of(address), sizeof(void*), is_harmless ? Touch::read : Touch::write);
}

void Call::note_sharing(Address address) {
  if (AddressSpace::thread_at(address) >= run().threads().size()) return;
  Thread& owner = *run().threads()[AddressSpace::thread_at(address)];
  const bool is_local = AddressSpace::part_at(address) == AddressSpace::Part::stack;
  Address& lowest = is_local ? owner.lowest_shared_local : owner.lowest_shared_thread_local;
  lowest = std::min(lowest, address);
}

// A pointer to a local that is alive was handed over after its function began. Any other is left from an earlier call.
void Call::share_variable(Address address, const Access& access) const {
  note_sharing(address);
  const Thread& owner = *run().threads()[AddressSpace::thread_at(address)];
  const bool is_local = AddressSpace::part_at(address) == AddressSpace::Part::stack;
  if (!is_local || owner.calls.renewal_of(address) <= thread_->clock[owner.index]) return;
  if (run().excuses.excuse(access, {{.site = {}, .touch = Touch::end_life}, address, 1}, run().calls)) return;
  fail(check::Failure::use_after_free, local_has_ended, "uses it");
}

void Call::end_lives(Address& lowest_shared, Address top) {
  if (lowest_shared >= top) return;
  const Address from = std::exchange(lowest_shared, top);
  run().reprise.note_access(from, top - from, Touch::end_life);
  if (!run().checks_accesses()) return;
  const std::span<const Conflict> conflicts = run().shadow.forget_words(from, top, thread_->clock);
  if (!conflicts.empty()) judge_conflicts(access_here(Touch::end_life), conflicts);
}

void Call::unmap(const void* address, std::size_t size) {
  const Address start = up_to_page(address_of(address));
  const Address end = up_to_page(address_of(address) + size);
  run().reprise.note_access(start, end - start, Touch::free);
  if (!run().checks_accesses()) return;
  judge_conflicts(access_here(Touch::free), run().shadow.forget(start, end - start, thread_->clock));
}

void Call::protect(const void* address, std::size_t size, Touch how) {
  run().reprise.note_access(address_of(address), size, how);
  if (!run().checks_accesses()) return;
  judge_conflicts(access_here(how), run().shadow.check(address_of(address), up_to_page(size), how, thread_->clock));
}

void Call::judge_conflicts(const Access& access, std::span<const Conflict> conflicts) const {
  const bool is_freed_unseen = access.touch == Touch::free && run().libraries.may_count_unseen(pc_);
  for (const Conflict& conflict : std::views::reverse(conflicts)) {
    if (is_freed_unseen && conflict.earlier.touch != Touch::free) continue;
    if (!run().excuses.excuse(access, conflict, run().calls)) run().fail(diagnose_conflict(run(), access, conflict));
    run().memory.forget_soon();
    run().reprise.forbid();       // or the next run would not do the same
    run().note_outside_effect();  // on the report
  }
}

// Giving way loses the schedules in which the work ends first. Only a loop that races needs it, and that fails the
// first run unless the race is excused.
void Call::end_plain_turn() {
  thread_->accesses_since_step = 0;
  thread_->frame = frame_;
  thread_->next = {.site = site()};
  run().note_news();
  run().count_steps(LoopWatch::steps_in_turn);
  engine::note_progress();
  const bool may_race = run().excuses.has_any() || thread_->ignored_regions + thread_->lock_regions > 0;
  if (!may_race && run().steps() < patience_for_plain_work) return;
  give_way(Pace::end_of_turn);
  run().simulation().await_turn({});
}

void Call::require_alive(Address address) const {
  const std::size_t owner = AddressSpace::thread_at(address);
  if (owner >= run().threads().size() || run().threads()[owner]->has_ended) {
    fail(check::Failure::use_after_free, "a variable is used after the thread that owned it has ended", "uses it");
  }
  Thread& thread = *run().threads()[owner];
  if (address < (&thread == thread_ ? frame_ : thread.frame)) {
    fail(check::Failure::use_after_free, local_has_ended, "uses it");
  }
  if (address < thread.lowest_local) thread.lowest_local = address;
}

void Call::fail(check::Failure failure, std::string headline, std::string what_it_did, std::string advice) const {
  const Finding::Remark remark{{.site = site(), .thread = thread_->index}, std::move(what_it_did)};
  run().fail({failure, std::move(headline), {remark}, std::move(advice)});
}

void Call::refuse(std::string headline, std::string advice) const {
  fail(check::Failure::unsupported, std::move(headline), "does that", std::move(advice));
}

void Call::refuse_unless_caller_is_instrumented(const char* deed) const {
  if (!run().libraries.is_unseen(pc_, thread_->calls.innermost())) return;
  refuse(deed + std::string(" by code that was built without the instrumentation: ") + symbol_at(pc_),
         "Build every library that the test uses with the flags of tpe::check.");
}

// Initialisers often take one, before there is any thread for it to keep out.
void Call::refuse_unseen_lock() const {
  if (whole_program == nullptr || run().threads().size() > 1) refuse_unless_caller_is_instrumented("a lock is taken");
}

}  // namespace tpe::checking
