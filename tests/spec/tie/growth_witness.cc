#include "tests/spec/tie/growth_witness.h"

#include <utility>
#include <variant>

namespace tpe::tie {

GrowthWitness::GrowthWitness(Follower& follower, const Probe& probe, const Workers& workers)
    : follower_(follower), probe_(probe), workers_(workers) {
  follow_maximum(0, Access::create);
}

// ---- Accesses ----

// The writes to ctl and the queue are told at the events that follow them.
void GrowthWitness::on_access(ThreadNumber thread, Part part, detail::platform::Tap::Use use) {
  using Use = detail::platform::Tap::Use;
  if (use == Use::read) return on_read(thread, part);
  if (part == Part::ctl && use == Use::lose_swap) mention(Access::lose_swap, thread);
  if (part == Part::sizes) follow_maximum(thread, Access::raise_maximum);
  if (part == Part::admitted && use != Use::lose_swap) tell(Access::admit, thread);
  if (part == Part::relieved) {
    const std::uint64_t before = std::exchange(relieved_, probe_.counters().relieved);
    tell(relieved_ > before ? Access::relieve : Access::retain, thread);
  }
}

void GrowthWitness::on_read(ThreadNumber thread, Part part) {
  if (part == Part::ctl) mention(Access::read_ctl, thread);
  if (part == Part::sizes) mention(Access::read_sizes, thread);
  if (part == Part::queue_size || part == Part::queue_pops) mention(Access::look_at_queue, thread);
  if (part == Part::relieved) mention(Access::read_relieved, thread);
}

void GrowthWitness::follow_maximum(ThreadNumber thread, Access rise) {
  const auto maximum = within_reach(probe_.maximum());
  for (; maximum_ < maximum; ++maximum_) tell(rise, thread);
  for (; maximum_ > maximum; --maximum_) tell(Access::lower_maximum, thread);
}

// ---- Events ----

void GrowthWitness::on_event(ThreadNumber thread, const detail::event::Any& any) {
  std::visit([&](const auto& specific) { on(thread, specific); }, any);
}

// A check goes on inside add_helper, so what its thread has to do must stay in view.
void GrowthWitness::on(ThreadNumber thread, const detail::event::Call& call) {
  if (call.operation != detail::Operation::add_helper) mention(Access::begin_call, thread);
}

void GrowthWitness::on(ThreadNumber thread, const detail::event::Return& end) {
  if (end.operation != detail::Operation::add_helper) mention(Access::end_call, thread);
}

void GrowthWitness::on(ThreadNumber thread, const detail::event::Register& event) {
  tell(Access::register_worker, thread, workers_.at(event.worker));
}

void GrowthWitness::on(ThreadNumber thread, const detail::event::GiveBack& event) {
  tell(Access::give_back, thread, workers_.at(event.worker));
}

void GrowthWitness::on(ThreadNumber thread, const detail::event::RollBack& event) {
  tell(event.had_no_thread ? Access::lower_count_after_failure : Access::lower_count, thread);
}

// ---- Telling ----

void GrowthWitness::tell(Access access, ThreadNumber thread, ThreadNumber other) {
  if (is_over_) return;
  const Counters counters = probe_.counters();
  follower_.see({access,
                 thread,
                 other,
                 {within_reach(probe_.ctl().count()), small(probe_.queue_size()),
                  within_reach(counters.admitted - counters.relieved)}});
}

void GrowthWitness::mention(Access access, ThreadNumber thread) {
  if (!is_over_) follower_.see({access, thread});
}

}  // namespace tpe::tie
