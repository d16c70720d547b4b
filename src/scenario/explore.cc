#include "src/scenario/explore.h"

namespace tpe::audit {
namespace {

using engine::Ending;

Exploration explore(const Scenario& scenario, engine::Strategy& strategy, const Watch& watch, const Budget& budget) {
  Exploration found;
  engine::Meter meter(budget);
  const Ending ending = engine::explore(strategy, meter, [&](engine::Strategy& /*strategy*/) {
    RunResult run = run_scenario(scenario, strategy, watch);
    if (run.was_stopped()) {
      found.counterexample = {scenario, run.schedule, run.violation};
      return false;
    }
    engine::Schedule& shortest = found.outcomes.try_emplace(std::move(run.outcome), run.schedule).first->second;
    if (run.schedule.size() < shortest.size()) shortest = std::move(run.schedule);
    return true;
  });
  found.schedules = meter.runs();
  found.seconds = meter.seconds();
  found.finished = ending == Ending::finished;
  return found;
}

// Replaces `counterexample` with one that has the fewest preemptions, and says whether there was any.
bool find_simplest(const Scenario& scenario, int most_preemptions, const Watch& watch, const Budget& budget,
                   Counterexample& counterexample) {
  return Ending::stopped == engine::deepen(most_preemptions, [&](int bound) {
           engine::Search strategy(bound);
           std::optional<Counterexample> found = explore(scenario, strategy, watch, budget).counterexample;
           if (!found) return Ending::finished;
           counterexample = *std::move(found);
           return Ending::stopped;
         });
}

}  // namespace

// Most searches find nothing, so this one starts at its bound.
Exploration search(const Scenario& scenario, int preemptions, const Watch& watch, const Budget& budget) {
  engine::Search strategy(preemptions);
  Exploration found = explore(scenario, strategy, watch, budget);
  if (found.counterexample)
    find_simplest(scenario, preemptions - 1, {.claim = watch.claim}, budget, *found.counterexample);
  return found;
}

Exploration sample(const Scenario& scenario, std::uint64_t seed, std::uint64_t runs, const Watch& watch,
                   const Budget& budget) {
  engine::Sample strategy(seed, runs, expected_decisions(scenario));
  return explore(scenario, strategy, watch, budget);
}

Counterexample shrink_by_search(Counterexample counterexample) {
  const auto adopt = [&](const Scenario& scenario) {
    return find_simplest(scenario, 2, {}, {.runs = 3000}, counterexample);
  };
  adopt(Scenario(counterexample.scenario));
  engine::shrink([&] { return smaller_than(counterexample.scenario); }, adopt);
  return counterexample;
}

}  // namespace tpe::audit
