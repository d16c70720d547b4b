// Generated concurrent programs under generated schedules.
#pragma once

#include <cstdint>
#include <optional>

#include "src/scenario/explore.h"

namespace tpe::audit {

struct Interleavings {
  int checked = 0;
  std::optional<Counterexample> counterexample;  // shrunk
};

// Stops at the first violation.
Interleavings check_interleavings(std::uint64_t seed, int count, Tally& tally);

// A generated program, with up to four threads of up to four calls.
Scenario generate_scenario(std::uint64_t seed);

}  // namespace tpe::audit
