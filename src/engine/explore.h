// The one loop over schedules, and the one shrinker. A client supplies a function that makes one run.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <utility>

#include "src/engine/search.h"

namespace tpe::engine {

// Counts runs and time against a budget.
class Meter {
 public:
  struct Budget {
    double seconds = std::numeric_limits<double>::infinity();
    std::uint64_t runs = std::numeric_limits<std::uint64_t>::max();
    std::function<void(const Meter&)> show_progress{};  // every ten seconds
  };

  explicit Meter(Budget budget) : budget_(std::move(budget)) {}

  // Returns false if the budget is spent.
  bool count_run() {
    const double elapsed = seconds();
    if (runs_ >= budget_.runs || elapsed >= budget_.seconds) return false;
    if (budget_.show_progress && elapsed >= shown_at_ + progress_interval) {
      budget_.show_progress(*this);
      shown_at_ = elapsed;
    }
    ++runs_;
    return true;
  }

  void allow_seconds(double seconds) { budget_.seconds = seconds; }

  [[nodiscard]] std::uint64_t runs() const { return runs_; }
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr double progress_interval = 10;

  Budget budget_;
  const Clock::time_point start_ = Clock::now();
  std::uint64_t runs_ = 0;
  double shown_at_ = 0;
};

enum class Ending { finished, stopped, cut_off };

// Calls `run(strategy)` for each run that the strategy has, and stops if that returns false.
template <std::derived_from<Strategy> Kind, class Run>
Ending explore(Kind& strategy, Meter& meter, Run&& run) {
  do {
    if (!meter.count_run()) return Ending::cut_off;
    if (!run(strategy)) return Ending::stopped;
  } while (strategy.next_run());
  return Ending::finished;
}

// Calls `search_within(bound)` for each bound from 0 up, while those finish. Each preemption costs about ten times the
// last, so this finds most faults sooner, and each with the fewest that show it.
template <class SearchWithin>
Ending deepen(int most_preemptions, SearchWithin&& search_within) {
  Ending ending = Ending::finished;
  for (int bound = 0; bound <= most_preemptions && ending == Ending::finished; ++bound) ending = search_within(bound);
  return ending;
}

// `simpler()` lists the cases that are one step simpler than the present one. `adopt(candidate)` makes one the present
// case if it still fails, and says whether it did. An edit that did not help is unlikely to help after the next, so the
// list is begun afresh only when its end has been reached.
template <class Simpler, class Adopt>
void shrink(Simpler&& simpler, Adopt&& adopt) {
  for (bool has_shrunk = true; std::exchange(has_shrunk, false);) {
    auto candidates = simpler();
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      while (i < candidates.size() && adopt(candidates[i])) {
        candidates = simpler();
        has_shrunk = true;
      }
    }
  }
}

}  // namespace tpe::engine
