// The scenario language has no clock, so this program stands in for a scenario in which tasks expire.
#pragma once

#include "src/scenario/runner.h"

namespace tpe::tie {

// A first task and a queued one both expire, as the pool shuts down. Only the tie judges the run.
audit::RunResult run_expiry_vs_shutdown(sim::Strategy& strategy);

}  // namespace tpe::tie
