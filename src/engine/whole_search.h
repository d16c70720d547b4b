#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "src/engine/footprint.h"

namespace tpe::engine {

// Every behaviour of a program that ends, with no bound on preemptions: dynamic partial-order reduction with source
// sets and sleep sets (Abdulla, Aronis, Jonsson and Sagonas, POPL 2014).
//
// Two steps *race* if they conflict and nothing else orders them. After each run, for each race, the decision before
// the earlier step gets a thread to try that leads towards the other order. A thread that has been tried at a decision
// then *sleeps* in the runs that take another there, until a step conflicts with the one that it would take.
//
// It needs time-outs that fire only at rest, and no spurious wake-ups. Every choice within a step is tried.
class WholeSearch final : public Strategy {
 public:
  // `run` is where the client writes each run's steps as they are taken, a stretch for each.
  explicit WholeSearch(const std::vector<Stretch>& run) : run_(run) {}

  std::size_t choose(std::span<const Option> options, const Subject& subject) override;
  [[nodiscard]] bool is_finished() const override { return is_redundant_; }
  bool next_run() override;
  [[nodiscard]] std::optional<std::size_t> first_change() const override {
    return path_.empty() ? std::nullopt : std::optional(path_.size() - 1);
  }

  [[nodiscard]] bool has_followed_its_path() const { return depth_ == path_.size(); }

 private:
  struct Sleeper {
    ThreadIndex thread = 0;
    Footprint step;
  };

  struct Decision {
    enum class Status { unwanted, wanted, done };

    std::vector<Option> options;
    std::vector<Status> statuses;
    std::size_t taken = 0;
    std::vector<Sleeper> sleepers{};
    Footprint step{};  // of the option taken, over all its runs so far
  };

  // For each thread, how much of the run there is up to its latest step that comes before some point.
  using Clock = std::vector<std::size_t>;

  bool add_decision(std::span<const Option> options);
  void wake_sleepers();

  void find_races();
  void order_step(std::size_t step, Clock& clock);
  [[nodiscard]] std::vector<std::size_t> earlier_conflicts(std::size_t step, const Clock& clock) const;
  void reverse(std::size_t earlier, std::size_t later);
  [[nodiscard]] std::vector<ThreadIndex> first_movers(std::size_t earlier, std::size_t later) const;
  [[nodiscard]] bool is_before(std::size_t step, const Clock& clock) const { return step < clock[run_[step].thread]; }

  const std::vector<Stretch>& run_;
  std::vector<Decision> path_;
  std::size_t depth_ = 0;
  bool is_redundant_ = false;
  std::vector<Sleeper> sleepers_;
  std::size_t steps_seen_ = 0;  // by the sleepers

  std::vector<Clock> clocks_;                                       // by step
  std::array<std::vector<std::size_t>, Footprint::numbers> users_;  // the steps that touch each object
};

}  // namespace tpe::engine
