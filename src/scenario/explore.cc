#include "src/scenario/explore.h"

#include "src/sim/search.h"

namespace tpe::audit {
namespace {

class Explorer {
 public:
  Explorer(const Scenario& scenario, const Watch& watch, const Budget& budget)
      : scenario_(scenario), watch_(watch), budget_(budget) {}

  // Returns whether that schedule was run and broke nothing.
  bool run(sim::Strategy& strategy) {
    if (result.seconds >= budget_.seconds || result.schedules >= budget_.schedules) return false;
    RunResult run = run_scenario(scenario_, strategy, watch_);
    ++result.schedules;
    result.seconds = std::chrono::duration<double>(Clock::now() - start_).count();
    if (run.was_stopped()) {
      result.counterexample = {scenario_, run.schedule, run.violation};
      return false;
    }
    sim::Schedule& shortest = result.outcomes.try_emplace(std::move(run.outcome), run.schedule).first->second;
    if (run.schedule.size() < shortest.size()) shortest = std::move(run.schedule);
    if (budget_.show_progress && result.seconds >= next_progress_) {
      budget_.show_progress(result);
      next_progress_ += progress_interval;
    }
    return true;
  }

  Exploration result;

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr double progress_interval = 5;

  const Scenario& scenario_;
  const Watch& watch_;
  const Budget& budget_;
  const Clock::time_point start_ = Clock::now();
  double next_progress_ = progress_interval;
};

}  // namespace

Exploration search(const Scenario& scenario, int preemptions, const Watch& watch, const Budget& budget) {
  Explorer explorer(scenario, watch, budget);
  sim::Search strategy(preemptions);
  while (!explorer.result.finished && explorer.run(strategy)) explorer.result.finished = !strategy.next_schedule();
  if (explorer.result.counterexample && preemptions > 0) {
    Exploration simpler = search(scenario, preemptions - 1, {.claim = watch.claim}, budget);
    if (simpler.counterexample) explorer.result.counterexample = std::move(simpler.counterexample);
  }
  return std::move(explorer.result);
}

sim::Pct pct_for(const Scenario& scenario, std::uint64_t seed) {
  constexpr std::size_t decisions_per_call = 40;
  return {seed, static_cast<int>(seed % 5) + 1, decisions_per_call * (all_ops(scenario).size() + 1)};
}

Exploration sample(const Scenario& scenario, std::uint64_t seed, std::uint64_t runs, const Watch& watch,
                   const Budget& budget) {
  Explorer explorer(scenario, watch, budget);
  std::mt19937_64 seeds(seed);
  for (std::uint64_t i = 0; i < runs; ++i) {
    sim::Pct strategy = pct_for(scenario, seeds());
    if (!explorer.run(strategy)) return std::move(explorer.result);
  }
  explorer.result.finished = true;
  return std::move(explorer.result);
}

}  // namespace tpe::audit
