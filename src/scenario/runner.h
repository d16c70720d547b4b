#pragma once

#include <optional>
#include <string>

#include "src/engine/strategies.h"
#include "src/judge/judge.h"
#include "src/scenario/checker.h"
#include "src/scenario/scenario.h"

namespace tpe::audit {

struct RunResult {
  std::optional<model::Violation> violation;
  bool has_broken_claim = false;
  Outcome details;      // where the scenario's threads left things
  std::string outcome;  // the same, as text
  engine::Schedule schedule;
  History history;

  [[nodiscard]] bool was_stopped() const { return violation || has_broken_claim; }
};

// Runs a scenario once, on the simulator. The strategy decides from the start of the threads until nothing more can
// happen. The setup before that, and the clean-up after it (release every task, close and destroy the pool), are
// checked too, but on the default schedule only.
RunResult run_scenario(const Scenario& scenario, engine::Strategy& strategy, const Watch& watch);

}  // namespace tpe::audit
