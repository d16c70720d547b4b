// TPE_CHECK_OPTIONS: "preemptions=1:time_limit=300".
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "src/check/schedule_text.h"
#include "tpe/check.h"

namespace tpe::checking {

struct ProgramOptions {
  check::Options options;
  std::optional<FullSchedule> replay;
  std::string needed_for_replay;  // the pairs that a schedule does not hold, each followed by a colon
};

// Throws std::invalid_argument, which names the cause.
ProgramOptions parse_program_options(std::string_view text);

}  // namespace tpe::checking
