#include "src/sim/search.h"

#include <algorithm>
#include <ranges>

namespace tpe::sim {

std::size_t Search::choose(std::span<const Option> options, const Subject& subject) {
  if (is_redundant_) return 0;
  if (depth_ == path_.size()) {
    is_redundant_ = !add_decision(options, subject);
    if (is_redundant_) return 0;
  } else if (depth_ + 1 == path_.size() && path_.back().state != subject.fingerprint()) {
    throw NotDeterministic();
  }
  const Decision& decision = path_[depth_++];
  if (decision.offered != options.size()) throw NotDeterministic();
  if (options[decision.taken].preempts) ++preemptions_;
  return decision.taken;
}

// Returns false if the state has been searched already.
bool Search::add_decision(std::span<const Option> options, const Subject& subject) {
  Decision decision{.offered = options.size(), .untried = alternatives(options)};
  // What lies beyond a decision that the shards share is known to none of them in full.
  const bool is_shared = preemptions_ == 0 && shard_.count > 1;
  const bool uses_conflicts = reduction_ == Reduction::by_conflicts_too;
  if (options.front().move == Option::Move::pick || options.front().move == Option::Move::start_thread) {
    decision.kind = Decision::Kind::within_step;
  } else if (options.back().preempts) {
    decision.kind = Decision::Kind::go_on_or_preempt;
    decision.is_contested = !uses_conflicts || is_shared;
  }
  // Remembering a state costs more than passing through it, so only those with a choice are remembered.
  if (!decision.untried.empty() || is_shared) {
    decision.state = subject.fingerprint();
    const bool can_end_here = !uses_conflicts || decision.kind != Decision::Kind::within_step;
    if (reduction_ != Reduction::off && can_end_here && !is_new(decision)) return false;
    if (!uses_conflicts || is_shared) decision.known = nullptr;
  }
  path_.push_back(std::move(decision));
  return true;
}

std::vector<std::size_t> Search::alternatives(std::span<const Option> options) {
  std::vector<std::size_t> untried;
  for (std::size_t i = options.size() - 1; i > 0; --i) {
    if (options[i].preempts && preemptions_ >= bound_) {
      has_met_bound_ = true;
    } else if (!options[i].preempts || preemptions_ > 0 || is_in_shard(i)) {
      untried.push_back(i);
    }
  }
  return untried;
}

// By the choices alone, since a state's fingerprint may hold addresses, which differ from one process to the next.
bool Search::is_in_shard(std::size_t option) const {
  if (shard_.count == 1) return true;
  Fingerprint choices;
  for (const Decision& decision : path_) choices.add(decision.taken);
  choices.add(option);
  return choices.low % shard_.count == shard_.index;
}

bool Search::is_new(Decision& decision) {
  auto found = known_.find(decision.state);
  if (found == known_.end()) {
    if (known_.size() + (known_windows_.size() / 2) >= most_states_) return true;
    found = known_.try_emplace(decision.state).first;
  } else if (found->second.fewest_preemptions <= preemptions_) {
    reached_ = found->second;
    return false;
  }
  found->second = {preemptions_};
  decision.known = &found->second;
  return true;
}

// Goes backwards through the run, so that the windows always hold what came after.
void Search::find_conflicts(std::span<const Stretch> run, std::size_t thread_count) {
  start_windows(thread_count);
  Stretch step;  // one may have several stretches
  for (const Stretch& stretch : std::views::reverse(run)) {
    step.footprint |= stretch.footprint;
    step.is_contested |= stretch.is_contested;
    Decision* const decision = stretch.decision ? &path_.at(*stretch.decision) : nullptr;
    if (decision != nullptr && decision->kind == Decision::Kind::within_step) continue;

    const bool goes_on =
        decision != nullptr && decision->kind == Decision::Kind::go_on_or_preempt && decision->taken == 0;
    if (goes_on) decision->is_contested |= step.is_contested || step.footprint.conflicts_with(windows_[stretch.thread]);
    const Footprint own = goes_on ? windows_[stretch.thread] : Footprint();
    for (Footprint& window : windows_) window |= step.footprint;
    windows_[stretch.thread] = own;
    step = {};

    if (decision == nullptr || decision->known == nullptr) continue;
    decision->windows.resize(std::max(decision->windows.size(), windows_.size()));
    for (std::size_t i = 0; i < windows_.size(); ++i) decision->windows[i] |= windows_[i];
  }
}

void Search::start_windows(std::size_t thread_count) {
  const bool is_unknown = is_redundant_ && reached_.window_count == 0;
  windows_.assign(thread_count, is_unknown ? Footprint::everything() : Footprint());
  for (std::size_t i = 0; is_redundant_ && i < std::min<std::size_t>(thread_count, reached_.window_count); ++i) {
    windows_[i] = known_windows_[reached_.first_window + i];
  }
}

void Search::remember_windows(const Decision& decision) {
  if (decision.known == nullptr || known_windows_.size() / 2 >= most_states_) return;
  decision.known->first_window = known_windows_.size();
  decision.known->window_count = static_cast<std::uint32_t>(decision.windows.size());
  known_windows_.insert(known_windows_.end(), decision.windows.begin(), decision.windows.end());
}

bool Search::next_schedule() {
  depth_ = 0;
  preemptions_ = 0;
  is_redundant_ = false;
  while (!path_.empty() && (path_.back().untried.empty() || !path_.back().is_contested)) {
    remember_windows(path_.back());
    path_.pop_back();
  }
  if (path_.empty()) return false;
  path_.back().taken = path_.back().untried.back();
  path_.back().untried.pop_back();
  return true;
}

}  // namespace tpe::sim
