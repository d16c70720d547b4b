#include "src/engine/search.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace tpe::engine {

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
  if (options.front().is_within_step()) {
    decision.kind = Decision::Kind::within_step;
  } else if (options[1].preempts && options.back().preempts) {
    decision.kind = Decision::Kind::go_on_or_preempt;
    decision.is_contested = !uses_conflicts || is_shared;
  }
  // Remembering a state costs more than passing through it, so only those with a choice are remembered.
  if (!decision.untried.empty() || is_shared) {
    decision.state = subject.fingerprint();
    const bool can_end_here = !uses_conflicts || decision.kind != Decision::Kind::within_step;
    if (reduction_ != Reduction::off && can_end_here && !is_new(decision)) return false;
    if (is_shared) decision.known = nullptr;
  }
  if (is_from_other_end_ && decision.kind == Decision::Kind::hand_over && !decision.untried.empty()) {
    decision.untried.push_back(0);
    std::ranges::reverse(decision.untried);
    decision.taken = decision.untried.back();
    decision.untried.pop_back();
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
  for (const Decision& decision : path_) {
    // A shard that meets no weak order makes no search for stale reads, and those choices must not move its share.
    if (decision.kind != Decision::Kind::within_step || decision.taken != 0) choices.add(decision.taken);
  }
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
  if (const auto finished =
          others_finished_ == nullptr ? std::nullopt : others_finished_->find(decision.state, preemptions_)) {
    adopt(found->second, *finished);
    reached_ = found->second;
    return false;
  }
  decision.known = &found->second;
  return true;
}

void Search::adopt(Known& known, const FinishedStates::Finished& finished) {
  known.fewest_preemptions = finished.preemptions;
  if (known_windows_.size() / 2 >= most_states_) return;
  known.first_window = known_windows_.size();
  known.window_count = static_cast<std::uint32_t>(finished.windows.size());
  known_windows_.insert(known_windows_.end(), finished.windows.begin(), finished.windows.end());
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

void Search::finish(const Decision& decision) {
  if (decision.known == nullptr) return;
  const FinishedStates::Finished finished{decision.known->fewest_preemptions, decision.windows};
  adopt(*decision.known, finished);
  if (own_finished_ != nullptr) own_finished_->add(decision.state, finished);
}

bool Search::next_run() {
  depth_ = 0;
  preemptions_ = 0;
  is_redundant_ = false;
  while (!path_.empty() && (path_.back().untried.empty() || !path_.back().is_contested)) {
    finish(path_.back());
    path_.pop_back();
  }
  if (path_.empty()) return false;
  path_.back().taken = path_.back().untried.back();
  path_.back().untried.pop_back();
  return true;
}

void Search::cooperate(FinishedStates& own, FinishedStates& others) {
  own_finished_ = &own;
  others_finished_ = &others;
}

// The states on its path are remembered, but are not finished.
void Search::begin_at_other_end() {
  for (const Decision& decision : std::exchange(path_, {})) known_.erase(decision.state);
  is_from_other_end_ = true;
  next_run();
}

}  // namespace tpe::engine
