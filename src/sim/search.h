#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <unordered_map>
#include <vector>

#include "src/sim/simulation.h"

namespace tpe::sim {

// The same choices did not lead to the same place.
struct NotDeterministic : std::logic_error {
  NotDeterministic() : std::logic_error("the program under search is not deterministic") {}
};

// One of several searches that together do the work of one. Each runs the schedules that have no preemption, and the
// rest are dealt out by their first.
struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;
};

// Every schedule with at most `bound` preemptions, depth first. Run the program with it, call next_schedule, and repeat
// until that returns false. Switching away from a thread that is blocked or has ended is free, as is any fault.
//
// The reduction: a thread's history is what it has read, where reading a write means seeing the writer's whole history.
// Two runs in which every thread has the same history, the observer remembers the same and the same thread holds the
// processor are in the same state. If that state has been searched with at least as many preemptions to spare, the run
// can reach nothing new, and is finished without branching. States are told apart by 128-bit fingerprints.
class Search final : public Strategy {
 public:
  enum class Reduction { on, off };

  // About 64 bytes each. Beyond this, new states are searched and not remembered, which loses only time.
  static constexpr std::size_t most_remembered_states = 30'000'000;

  explicit Search(int bound, Reduction reduction = Reduction::on, Shard shard = {},
                  std::size_t most_states = most_remembered_states)
      : bound_(bound), reduction_(reduction), shard_(shard), most_states_(most_states) {}

  std::size_t choose(std::span<const Option> options, const Subject& subject) override;
  [[nodiscard]] bool is_finished() const override { return is_redundant_; }
  bool next_schedule();

  // Whether the run that has just ended came as far as the decision that it was to change.
  [[nodiscard]] bool has_followed_its_path() const { return depth_ == path_.size(); }

  // The rest of this run can show nothing new.
  [[nodiscard]] bool is_redundant() const { return is_redundant_; }

  // If not, a higher bound would find nothing more.
  [[nodiscard]] bool has_met_bound() const { return has_met_bound_; }

 private:
  struct Decision {
    std::size_t taken = 0;
    std::size_t offered = 0;
    std::vector<std::size_t> untried;
    Fingerprint state{};  // if there was anything to try
  };

  std::vector<std::size_t> alternatives(std::span<const Option> options);
  [[nodiscard]] bool is_in_shard(std::size_t option) const;
  bool is_new(const Fingerprint& state);

  const int bound_;
  const Reduction reduction_;
  const Shard shard_;
  const std::size_t most_states_;
  std::vector<Decision> path_;
  std::unordered_map<Fingerprint, int, Fingerprint::Hash> fewest_preemptions_to_;

  std::size_t depth_ = 0;
  int preemptions_ = 0;
  bool is_redundant_ = false;
  bool has_met_bound_ = false;
};

}  // namespace tpe::sim
