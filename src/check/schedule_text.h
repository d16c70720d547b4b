// A report's schedule: "12:1,40:2". Since replay takes no options, those that change what is on offer follow it when
// they are not the defaults, as "/spawn_failures,spurious_wakes,early_timeouts,step_limit,inside_tpe_locks", and then
// ",stale_reads,spurious_failures" unless both are 0.
#pragma once

#include <string>
#include <string_view>

#include "src/check/run.h"

namespace tpe::checking {

struct FullSchedule {
  engine::Schedule choices;
  Limits limits;
};

std::string to_text(const FullSchedule& schedule);

// Throws std::invalid_argument.
FullSchedule parse_full_schedule(std::string_view text);

std::string_view trimmed(std::string_view text);

}  // namespace tpe::checking
