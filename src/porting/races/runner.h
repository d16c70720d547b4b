#pragma once

#include <optional>
#include <string>
#include <unordered_set>

#include "src/engine/strategies.h"
#include "src/porting/races/census.h"
#include "src/porting/races/port_watch.h"

namespace tpe::audit {

// Runs one program on a port again and again, and lets a strategy choose who has each turn.
class PortRunner {
 public:
  struct Result {
    engine::Schedule schedule;
    History history;
    std::optional<PortWatch::Failure> failure;
    std::optional<std::string> adapter_failure;  // after which it can run nothing more
    bool has_run_a_task = false;
  };

  enum class Points { hidden, shown };

  // With no turns ahead, an adapter that hangs or dies does so at the very end of the history.
  PortRunner(Adapter& adapter, const Program& program, Census& census, int turns_ahead = 40)
      : program_(program), port_(adapter, program, turns_ahead), census_(census) {}

  Result run(engine::Strategy& strategy, Points points = Points::hidden);

 private:
  class Run;

  const Program& program_;
  SteppedPort port_;
  Census& census_;
  std::unordered_set<engine::Fingerprint, engine::Fingerprint::Hash> endings_cleaned_up_;
};

}  // namespace tpe::audit
