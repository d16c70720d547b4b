#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "src/formats/exit_code.h"

namespace tpe::audit {

struct RaceOptions {
  std::vector<std::string> command;
  std::vector<std::string> scenarios;  // none: all the built-in ones that the protocol can express
  int preemptions = 2;
  std::uint64_t pct_runs = 0;  // 0: search instead
  std::uint64_t seed = 1;
  double seconds = std::numeric_limits<double>::infinity();
  double timeout_seconds = 20;
  std::optional<std::string> schedule;  // replay this run of the one scenario instead
  bool shows_points = false;
};

// Runs scenarios on a port through the stepping protocol, with the model judging each effect.
ExitCode search_races(const RaceOptions& options, std::ostream& out);

}  // namespace tpe::audit
