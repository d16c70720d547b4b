#include "src/sim/search.h"

#include <stdexcept>

namespace tpe::sim {

std::size_t Search::choose(std::span<const Option> options, const Subject& subject) {
  if (is_redundant_) return 0;
  if (depth_ == path_.size()) {
    Decision decision{.offered = options.size(), .untried = {}};
    for (std::size_t i = options.size() - 1; i > 0; --i) {
      if (!options[i].preempts || preemptions_ < bound_) decision.untried.push_back(i);
    }
    // Remembering a state costs more than passing through it, so only those with a choice are remembered.
    if (reduction_ == Reduction::on && !decision.untried.empty() && !is_new(subject.fingerprint())) {
      is_redundant_ = true;
      return 0;
    }
    path_.push_back(std::move(decision));
  }
  const Decision& decision = path_[depth_++];
  if (decision.offered != options.size()) throw std::logic_error("the program under search is not deterministic");
  if (options[decision.taken].preempts) ++preemptions_;
  return decision.taken;
}

bool Search::is_new(const Fingerprint& state) {
  const auto known = fewest_preemptions_to_.find(state);
  if (known == fewest_preemptions_to_.end()) {
    if (fewest_preemptions_to_.size() < most_remembered_states) fewest_preemptions_to_.emplace(state, preemptions_);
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
