#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <stdexcept>
#include <unordered_map>
#include <vector>

#include "src/engine/finished_states.h"
#include "src/engine/footprint.h"
#include "src/engine/strategy.h"

namespace tpe::engine {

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

// Every schedule with at most `bound` preemptions, depth first. Switching away from a thread that is blocked or has
// ended is free, as is any fault.
//
// The reduction: a thread's history is what it has read, where reading a write means seeing the writer's whole history.
// Two runs in which every thread has the same history, the observer remembers the same and the same thread holds the
// processor are in the same state. If that state has been searched with at least as many preemptions to spare, the run
// can reach nothing new, and is finished without branching. States are told apart by 128-bit fingerprints.
//
// The reduction by conflicts: preempting a thread before a step differs from preempting it after only if, before it is
// back, another thread tries something that conflicts with that step. Otherwise the step can be moved ahead of all that
// the others do, which costs no further preemption. The later points are searched first, and the first such conflict
// would show in one of their runs, so a preemption is tried only where one has. A remembered state keeps what was tried
// beyond it, for the runs that end there. This needs each run's stretches, and time-outs that fire only at rest.
class Search final : public Strategy {
 public:
  enum class Reduction { on, off, by_conflicts_too };

  // About 64 bytes each, and two windows count as one. Beyond this, new states are searched and not remembered,
  // which loses only time.
  static constexpr std::size_t most_remembered_states = 30'000'000;

  explicit Search(int bound, Reduction reduction = Reduction::on, Shard shard = {},
                  std::size_t most_states = most_remembered_states)
      : bound_(bound), reduction_(reduction), shard_(shard), most_states_(most_states) {}

  std::size_t choose(std::span<const Option> options, const Subject& subject) override;
  [[nodiscard]] bool is_finished() const override { return is_redundant_; }

  // For Reduction::by_conflicts_too, before next_run: the run, as far as the decision that found it redundant.
  void find_conflicts(std::span<const Stretch> run, std::size_t thread_count);

  bool next_run() override;
  [[nodiscard]] std::optional<std::size_t> first_change() const override {
    return path_.empty() ? std::nullopt : std::optional(path_.size() - 1);
  }

  // Two processes may make one search together. Each makes the whole of it, and skips what the other has finished. So
  // that they meet late, one of them begins again, and takes its free choices in the opposite order.
  void cooperate(FinishedStates& own, FinishedStates& others);
  void begin_at_other_end();

  // Whether the run that has just ended came as far as the decision that it was to change.
  [[nodiscard]] bool has_followed_its_path() const { return depth_ == path_.size(); }

  // If not, a higher bound would find nothing more.
  [[nodiscard]] bool has_met_bound() const { return has_met_bound_; }

 private:
  // For each thread: what the others try, from some point on, until it next takes over the processor.
  using Windows = std::vector<Footprint>;

  struct Known {
    int fewest_preemptions = 0;
    std::uint32_t window_count = 0;  // 0: anything may be tried
    std::size_t first_window = 0;
  };

  struct Decision {
    enum class Kind { go_on_or_preempt, hand_over, within_step };

    std::size_t taken = 0;
    std::size_t offered = 0;
    std::vector<std::size_t> untried;
    Kind kind = Kind::hand_over;
    bool is_contested = true;  // its preemptions are worth trying
    Fingerprint state{};       // if there was anything to try
    Known* known = nullptr;    // if the runs through it are all that can follow that state
    Windows windows{};         // of the runs through it so far, if it is known
  };

  bool add_decision(std::span<const Option> options, const Subject& subject);
  std::vector<std::size_t> alternatives(std::span<const Option> options);
  [[nodiscard]] bool is_in_shard(std::size_t option) const;
  bool is_new(Decision& decision);
  void adopt(Known& known, const FinishedStates::Finished& finished);
  void start_windows(std::size_t thread_count);
  void finish(const Decision& decision);

  const int bound_;
  const Reduction reduction_;
  const Shard shard_;
  const std::size_t most_states_;
  std::vector<Decision> path_;
  std::unordered_map<Fingerprint, Known, Fingerprint::Hash> known_;
  std::deque<Footprint> known_windows_;
  Windows windows_;
  FinishedStates* own_finished_ = nullptr;
  FinishedStates* others_finished_ = nullptr;
  bool is_from_other_end_ = false;

  std::size_t depth_ = 0;
  int preemptions_ = 0;
  bool is_redundant_ = false;
  Known reached_;  // by a redundant run
  bool has_met_bound_ = false;
};

}  // namespace tpe::engine
