#include "src/check/runtime/call.h"

#include "src/check/runtime/diagnosis.h"
#include "src/check/runtime/symbols.h"

namespace tpe::checking {
namespace {

using Pace = LoopWatch::Pace;

constexpr Action gives_way{.done = "(has run for long, and gives way)", .is_aside = true};
constexpr Action spins{.done = "(is spinning, and gives way)", .is_aside = true};

constexpr int plain_accesses_in_turn = 100'000;

// libstdc++ 12 reads the pointer of an atomic<shared_ptr> under a lock that it then releases with relaxed order. That
// is a race by the letter, which its users can do nothing about.
bool is_inside_atomic_shared_ptr(const Access& access) {
  const std::vector<SourceFrame>& frames = frames_at(access.site.pc);
  return access.touch == Touch::read && !frames.empty() && frames.front().file.ends_with("/shared_ptr_atomic.h");
}

}  // namespace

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
  sim::Simulation& simulation = run().simulation();
  step.thread = self.index;
  step.object = object == nullptr ? 0 : object->address;
  self.next = step;
  self.next_object = object;
  self.frame = frame_;
  run().count_steps(1);

  const Pace pace = self.loop.pace_of(kind, step.site, step.object);
  const bool must_wait = !wait.is_over(simulation.now());
  const bool is_giving_way = !must_wait && (pace == Pace::end_of_spin || pace == Pace::end_of_turn);
  if (is_giving_way) give_way(pace);
  if (pace == Pace::repeating && is_preemptible) run().caveats().has_folded_loop = true;
  if (must_wait) {
    run().trace.emplace_back(step).is_waiting = true;
    if (object != nullptr) stretch().footprint.writes.set(object->number);
    self.waiting_since_step = run().steps();
    if (wait.until_set != &self.loop.is_fresh) self.loop.forget();
  }
  if (must_wait || is_giving_way || (is_preemptible && pace == Pace::usual)) {
    self.wait = wait;
    simulation.before_access(wait);
    self.wait = {};
    self.is_spinning = false;
  }

  simulation.read({step.site.pc, step.site.callers});
  self.accesses_since_step = 0;
  self.loop.note(kind, step.site, step.object);
  has_told_step_ = pace != Pace::repeating && *step.action->done != '\0';
  if (has_told_step_) run().trace.push_back(step);
}

void Call::give_way(Pace pace) {
  thread_->is_spinning = pace == Pace::end_of_spin;
  if (!thread_->is_spinning && run().threads().size() > 1) run().caveats().has_ended_turn = true;
  tell(thread_->is_spinning ? spins : gives_way);
  stretch().is_contested = true;
  run().hurry_time_if_overdue();
  run().simulation().give_way();
}

void Call::tell(const Action& action, const Object* object, std::int64_t value) {
  run().trace.push_back({&action, site(), value, object == nullptr ? 0 : object->address, thread_->index});
  has_told_step_ = false;
}

void Call::retell(const Action& action, std::int64_t value) {
  if (!has_told_step_) return;
  run().trace.back().action = &action;
  run().trace.back().value = value;
}

void Call::read(const Object& object) const {
  run().simulation().read(*object.version);
  stretch().footprint.reads.set(object.number);
}

void Call::write(Object& object) const {
  run().simulation().write(*object.version);
  stretch().footprint.writes.set(object.number);
  for (const Thread* const other : run().threads()) {
    if (other->next_object == &object && other->wait.until_set != nullptr) stretch().is_contested = true;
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

void Call::touch(const volatile void* address, std::size_t size, Touch touch) {
  if (run().is_redundant()) return;
  const AddressSpace::Part part = AddressSpace::part_at(address_of(address));
  if (part == AddressSpace::Part::stack || part == AddressSpace::Part::thread_locals)
    require_alive(address_of(address));
  Shadow& shadow = run().shadow;
  if (shadow.is_covered(address_of(address), size, {{}, thread_->moment(), thread_->index, touch})) return;
  const Site where = site();
  const Access* const earlier =
      shadow.record(address_of(address), size, {where, thread_->moment(), thread_->index, touch}, thread_->clock);
  if (shadow.is_full()) refuse("one run touches more memory than 1 GiB of records can follow");
  if (earlier != nullptr) judge_conflict({where, thread_->moment(), thread_->index, touch}, *earlier);
}

void Call::judge_conflict(const Access& access, const Access& earlier) const {
  if (earlier.touch != Touch::free) {
    // The C++ library frees some things after counting references with atomics that are not seen.
    if (access.touch == Touch::free && !is_from_instrumented_library()) return;
    if (is_inside_atomic_shared_ptr(access) || is_inside_atomic_shared_ptr(earlier)) return;
  }
  run().fail(diagnose_conflict(*thread_, access, earlier));
}

void Call::touch_plainly(const volatile void* address, std::size_t size, Touch how) {
  if (++thread_->accesses_since_step > plain_accesses_in_turn) {
    thread_->accesses_since_step = 0;
    thread_->frame = frame_;
    thread_->next = {.site = site()};
    run().count_steps(LoopWatch::steps_in_turn);
    give_way(Pace::end_of_turn);
    run().simulation().before_access({});
  }
  const std::span<std::byte> stack = AddressSpace::stack(thread_->index);
  if (how == Touch::write && address_of(address) - address_of(stack.data()) >= stack.size())
    thread_->loop.has_written = true;
  touch(address, size, how);
}

void Call::require_alive(Address address) const {
  const std::size_t owner = AddressSpace::thread_at(address);
  if (owner == thread_->index) return;
  if (owner >= run().threads().size() || run().threads()[owner]->has_ended) {
    fail(check::Failure::use_after_free, "a variable is used after the thread that owned it has ended", "uses it");
  }
  if (address < run().threads()[owner]->frame) {
    fail(check::Failure::use_after_free, "a local variable is used after its function has returned", "uses it");
  }
}

void Call::fail(check::Failure failure, std::string headline, std::string what_it_did, std::string advice) const {
  const Finding::Remark remark{{.site = site(), .thread = thread_->index}, std::move(what_it_did)};
  run().fail({failure, std::move(headline), {remark}, std::move(advice)});
}

void Call::refuse(std::string headline, std::string advice) const {
  fail(check::Failure::unsupported, std::move(headline), "does that", std::move(advice));
}

void Call::refuse_unless_caller_is_instrumented() const {
  if (!run().libraries.is_unseen(pc_, thread_->calls.innermost())) return;
  refuse("a lock is taken by code that was built without the instrumentation: " + symbol_at(pc_),
         "Build every library that the body uses with the flags of tpe::check.");
}

}  // namespace tpe::checking
