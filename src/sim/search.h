#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "src/sim/simulation.h"

namespace tpe::sim {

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

  explicit Search(int bound, Reduction reduction = Reduction::on) : bound_(bound), reduction_(reduction) {}

  std::size_t choose(std::span<const Option> options, const Subject& subject) override;
  bool next_schedule();

  [[nodiscard]] bool is_redundant() const { return is_redundant_; }

 private:
  struct Decision {
    std::size_t taken = 0;
    std::size_t offered = 0;
    std::vector<std::size_t> untried;
  };

  bool is_new(const Fingerprint& state);

  const int bound_;
  const Reduction reduction_;
  std::vector<Decision> path_;
  std::unordered_map<Fingerprint, int, Fingerprint::Hash> fewest_preemptions_to_;

  std::size_t depth_ = 0;
  int preemptions_ = 0;
  bool is_redundant_ = false;
};

}  // namespace tpe::sim
