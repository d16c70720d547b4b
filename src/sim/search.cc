#include "src/sim/search.h"

namespace tpe::sim {

std::size_t Search::choose(std::span<const Option> options, const Subject& subject) {
  if (is_redundant_) return 0;
  if (depth_ == path_.size()) {
    Decision decision{.offered = options.size(), .untried = alternatives(options)};
    // Remembering a state costs more than passing through it, so only those with a choice are remembered. Every shard
    // must remember the same of those that they share.
    if (!decision.untried.empty() || (preemptions_ == 0 && shard_.count > 1)) {
      decision.state = subject.fingerprint();
      is_redundant_ = reduction_ == Reduction::on && !is_new(decision.state);
      if (is_redundant_) return 0;
    }
    path_.push_back(std::move(decision));
  } else if (depth_ + 1 == path_.size() && path_.back().state != subject.fingerprint()) {
    throw NotDeterministic();
  }
  const Decision& decision = path_[depth_++];
  if (decision.offered != options.size()) throw NotDeterministic();
  if (options[decision.taken].preempts) ++preemptions_;
  return decision.taken;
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

bool Search::is_new(const Fingerprint& state) {
  const auto known = fewest_preemptions_to_.find(state);
  if (known == fewest_preemptions_to_.end()) {
    if (fewest_preemptions_to_.size() < most_states_) fewest_preemptions_to_.emplace(state, preemptions_);
    return true;
  }
  if (known->second <= preemptions_) return false;
  known->second = preemptions_;
  return true;
}

bool Search::next_schedule() {
  depth_ = 0;
  preemptions_ = 0;
  is_redundant_ = false;
  while (!path_.empty() && path_.back().untried.empty()) path_.pop_back();
  if (path_.empty()) return false;
  path_.back().taken = path_.back().untried.back();
  path_.back().untried.pop_back();
  return true;
}

}  // namespace tpe::sim
