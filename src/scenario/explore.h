// Running one scenario under many schedules.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "src/engine/explore.h"
#include "src/scenario/runner.h"

namespace tpe::audit {

struct Counterexample {
  Scenario scenario;
  engine::Schedule schedule;
  std::optional<model::Violation> violation;  // none if it breaks a false claim instead
};

struct Exploration {
  std::uint64_t schedules = 0;
  double seconds = 0;
  bool finished = false;                             // neither cut off by the budget nor stopped by a counterexample
  std::map<std::string, engine::Schedule> outcomes;  // each with the shortest schedule that led to it
  std::optional<Counterexample> counterexample;
};

using Budget = engine::Meter::Budget;

// Every schedule with at most `preemptions`. A counterexample is one with the fewest.
Exploration search(const Scenario& scenario, int preemptions, const Watch& watch, const Budget& budget);

// `runs` random schedules by PCT.
Exploration sample(const Scenario& scenario, std::uint64_t seed, std::uint64_t runs, const Watch& watch,
                   const Budget& budget);

// Removing a call shifts every later decision, so a schedule seldom survives the shrinking of its program. This looks
// for a new schedule for each smaller program.
Counterexample shrink_by_search(Counterexample counterexample);

}  // namespace tpe::audit
