// Running one scenario under many schedules.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>

#include "src/scenario/runner.h"

namespace tpe::audit {

struct Counterexample {
  Scenario scenario;
  sim::Schedule schedule;
  std::optional<model::Violation> violation;  // none if it breaks a false claim instead
};

struct Exploration {
  std::uint64_t schedules = 0;
  double seconds = 0;
  bool finished = false;                          // neither cut off by the budget nor stopped by a counterexample
  std::map<std::string, sim::Schedule> outcomes;  // each with the shortest schedule that led to it
  std::optional<Counterexample> counterexample;
};

struct Budget {
  double seconds = std::numeric_limits<double>::infinity();
  std::uint64_t schedules = std::numeric_limits<std::uint64_t>::max();
  std::function<void(const Exploration&)> show_progress{};  // every few seconds
};

// Every schedule with at most `preemptions`. A counterexample is one with the fewest.
Exploration search(const Scenario& scenario, int preemptions, const Watch& watch, const Budget& budget);

// PCT, at a depth from 1 to 5 that the seed picks.
sim::Pct pct_for(const Scenario& scenario, std::uint64_t seed);

// `runs` random schedules by PCT.
Exploration sample(const Scenario& scenario, std::uint64_t seed, std::uint64_t runs, const Watch& watch,
                   const Budget& budget);

}  // namespace tpe::audit
