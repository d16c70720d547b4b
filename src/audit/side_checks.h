// The parts of the audit that run no scenario.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "src/formats/exit_code.h"
#include "src/porting/process.h"

namespace tpe::audit {

struct SideCheck {
  ExitCode result = ExitCode::unfinished;
  std::vector<std::pair<std::string, std::uint64_t>> tested{};  // what was counted, and how often
  std::string account{};                                        // of a failure, or of why there is no verdict
};

// Generated commands, one at a time, with every figure compared with the settled model's after each.
SideCheck compare_at_rest(std::uint64_t seed, int sequences);

// Generated programs of futures, timers and coroutines. They run meanwhile, in src/composition, which Bazel builds
// beside the audit.
class Compositions {
 public:
  Compositions(std::uint64_t seed, int programs);
  SideCheck await_result();

 private:
  std::optional<Process> process_;
};

}  // namespace tpe::audit
