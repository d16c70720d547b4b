#include "src/judge/judge.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace tpe::audit {

model::Verdict Judge::take_in(const model::Event& event) {
  if (keeps_history()) history_.lines.push_back({event.thread, event});
  if (options_.tally != nullptr) ++options_.tally->events.at(static_cast<std::size_t>(event.kind));
  before_step(event);
  follow_fate(event);

  // A container of unknown capacity counts as full, except at the moment when it takes a task.
  if (!options_.knows_capacity) state_.config.capacity = event.kind == model::Kind::enqueue ? model::unlimited : 0;
  auto [next, verdict] = model::step(std::move(state_), event);
  state_ = std::move(next);
  if (!options_.knows_capacity) state_.config.capacity = 0;
  fingerprint_.reset();
  if (verdict.violation && !violation_) refused_event_ = event;
  accept(verdict);
  return verdict;
}

void Judge::follow_fate(const model::Event& event) {
  const std::optional<model::Fate>& fate = event.shape().fate;
  if (!fate || !options_.follows_fates) return;
  const auto worker = state_.workers.find(event.worker);
  const bool is_of_its_worker = !event.has(model::member::task) && worker != state_.workers.end();
  const model::Id task = is_of_its_worker ? worker->second.task : event.task;
  fates_.resize(std::max(fates_.size(), task + 1));
  fates_[task] = *fate;
}

void Judge::accept(const model::Verdict& verdict) {
  if (options_.tally != nullptr) {
    for (auto bits = verdict.tested.to_ullong(); bits != 0; bits &= bits - 1) {
      ++options_.tally->properties.at(static_cast<std::size_t>(std::countr_zero(bits)));
    }
  }
  if (!verdict.violation) return;
  if (!violation_) violation_ = verdict.violation;
  on_violation();
}

void Judge::uphold(bool holds, model::Property property, std::string_view rule) {
  if (!holds) accept({model::Violation{property, rule}, {}});
}

void Judge::require_if(bool premise, bool holds, model::Property property, std::string_view rule) {
  if (!premise) return;
  if (options_.tally != nullptr) ++options_.tally->properties.at(static_cast<std::size_t>(property));
  uphold(holds, property, rule);
}

engine::Fingerprint Judge::state_fingerprint() {
  if (!fingerprint_) fingerprint_ = fingerprint_of(state_);
  return *fingerprint_;
}

void Judge::note(std::size_t thread, std::string text) {
  if (keeps_history()) history_.lines.push_back({thread, std::nullopt, std::move(text)});
}

void Judge::name_thread(std::size_t thread, std::string name) {
  if (!keeps_history()) return;
  history_.thread_names.resize(std::max(history_.thread_names.size(), thread + 1));
  history_.thread_names[thread] = std::move(name);
}

// A thread that replaces a deserter is started with no reservation, and takes over the deserter's lane.
void Judge::name_worker_thread(std::size_t thread, std::size_t starter) {
  if (!keeps_history()) return;
  const auto found = std::find_if(history_.lines.rbegin(), history_.lines.rend(), [starter](const History::Line& line) {
    return line.thread == starter && line.event && line.event->kind == model::Kind::reserve;
  });
  const bool has_reserved = found != history_.lines.rend();
  name_thread(thread, has_reserved ? "w" + std::to_string(found->event->worker) : history_.thread_names.at(starter));
}

std::string text_of(const model::Violation& violation) {
  return std::string(name_of(violation.property)) + ": " + std::string(violation.rule);
}

}  // namespace tpe::audit
