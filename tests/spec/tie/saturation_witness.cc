#include "tests/spec/tie/saturation_witness.h"

#include <utility>
#include <variant>

namespace tpe::tie {

SaturationWitness::SaturationWitness(const Probe& probe, const detail::QueueShape& queue)
    : probe_(probe), has_custom_queue_(queue.order == detail::QueueShape::Order::custom) {
  follow_sizes();
}

void SaturationWitness::replay(Follower& follower) const {
  for (CallNumber watched = 0; watched < calls_ && !follower.is_lost(); ++watched) {
    follower.end_run();
    follower.begin_run();
    for (const Entry& entry : entries_) {
      if ((entry.call == watched) == entry.is_watched) follower.see(entry.sighting);
    }
  }
}

// ---- Accesses ----

// The writes to admitted and discharged are noted at the events that follow them, which name the task.
void SaturationWitness::on_access(ThreadNumber thread, Part part, detail::platform::Tap::Use use) {
  using Use = detail::platform::Tap::Use;
  if (part == Part::other || is_full()) return;
  thread_ = &threads_[thread];
  if (part == Part::own_flag && std::exchange(thread_->is_expiring, false)) let_go_of_task();  // it is in get_task
  if (use == Use::read) return on_read(part);
  if (part == Part::admitted && use == Use::lose_swap) note_if_watched(Access::lose_swap);
  if (part == Part::last_read) on_store_of_last_read();
  if (part == Part::sizes || part == Part::capacity) follow_sizes();
}

void SaturationWitness::on_read(Part part) {
  if (part == Part::capacity) note_if_watched(Access::read_capacity);
  // The code does not read a maximum only to add it to no limit.
  if (part == Part::sizes || (part == Part::capacity && probe_.capacity() == unlimited)) {
    note_if_watched(Access::read_sizes);
  }
  if (part == Part::admitted) note_if_watched(Access::read_admitted);
  if (part == Part::last_read) note_if_watched(Access::read_last_read);
  if (part == Part::discharged) note_if_watched(Access::read_discharged);
}

void SaturationWitness::on_store_of_last_read() {
  note_if_watched(Access::store_last_read);
  note_unless_watched({Access::refresh_last_read});
  const Counters counters = probe_.counters();
  for (auto value = counters.last_read; value < counters.discharged; ++value) {
    note_unless_watched({Access::age_last_read});
  }
}

void SaturationWitness::follow_sizes() {
  const auto follow = [this](int& noted, int real, Access rise, Access fall) {
    for (; noted < real; ++noted) entries_.push_back({{rise}});
    for (; noted > real; --noted) entries_.push_back({{fall}});
  };
  follow(maximum_, within_reach(probe_.maximum()), Access::raise_maximum, Access::lower_maximum);
  follow(capacity_, within_reach(probe_.capacity()), Access::raise_capacity, Access::lower_capacity);
}

// ---- Events ----

void SaturationWitness::on_event(ThreadNumber thread, const detail::event::Any& any) {
  if (is_full()) return;
  thread_ = &threads_[thread];
  std::visit([this](const auto& specific) { on(specific); }, any);
}

void SaturationWitness::on_rest() {
  if (!is_full()) entries_.push_back({{Access::come_to_rest}});
}

void SaturationWitness::on(const detail::event::Call& call) {
  if (call.operation != detail::Operation::execute) return;
  thread_->calls.push_back({calls_++});
  note_if_watched(Access::begin_call);
  note_if_watched(Access::call_execute);
}

void SaturationWitness::on(const detail::event::Return& end) {
  if (end.operation != detail::Operation::execute) return;
  note_if_watched(Access::end_call);
  thread_->calls.pop_back();
}

// The proof says nothing of a task that a custom container refuses.
void SaturationWitness::on(const detail::event::Reject& event) {
  if (thread_->calls.empty() || (has_custom_queue_ && thread_->calls.back().was_admitted)) return;
  note_if_watched(event.reason == RejectReason::saturated ? Access::reject_as_saturated : Access::reject);
}

void SaturationWitness::on(const detail::event::Admit& event) {
  const ThreadNumber task = unfinished_[event.task] = small(++tasks_);
  thread_->calls.back().was_admitted = true;
  note_if_watched(Access::admit, task);
  note_unless_watched(with_counters(Access::admit_another, task));
}

// No step lets the call be discharged, so a task that does not count loses the run.
void SaturationWitness::on(const detail::event::Discharge& event) {
  const auto task = unfinished_.extract(event.task);
  entries_.push_back({with_counters(Access::discharge, task ? task.mapped() : the_call)});
}

// A task that has been discharged is nothing to the proof, wherever it goes.
ThreadNumber SaturationWitness::move_task(Access access, detail::TaskNumber task) {
  const auto found = unfinished_.find(task);
  if (found == unfinished_.end()) return nobody;
  entries_.push_back({with_counters(access, found->second)});
  return found->second;
}

// By now it must have been discharged.
void SaturationWitness::let_go_of_task() {
  const ThreadNumber task = std::exchange(thread_->held_task, nobody);
  if (task != nobody) entries_.push_back({with_counters(Access::be_outside, task)});
}

// ---- Noting ----

SaturationWitness::CallNumber SaturationWitness::current_call() const {
  return thread_->calls.empty() ? no_call : thread_->calls.back().number;
}

Sighting SaturationWitness::with_counters(Access access, ThreadNumber thread, ThreadNumber other) const {
  const Counters counters = probe_.counters();
  return {access, thread, other, {small(counters.admitted), small(counters.discharged), small(counters.last_read)}};
}

void SaturationWitness::note_if_watched(Access access, ThreadNumber other) {
  if (!thread_->calls.empty()) entries_.push_back({with_counters(access, the_call, other), current_call(), true});
}

}  // namespace tpe::tie
