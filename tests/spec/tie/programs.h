// The scenario language has no clock and no hooks, so these programs stand in for scenarios. Only the tie judges them.
#pragma once

#include "src/scenario/runner.h"
#include "tpe/options.h"

namespace tpe::tie {

// Two tasks expire, as the pool shuts down.
audit::RunResult run_expiry_vs_shutdown(engine::Strategy& strategy, Growth growth);

// Under threads_first, a worker goes on to after_execute once its task's future is done, as another task comes.
audit::RunResult run_sequel_vs_execute(engine::Strategy& strategy);

}  // namespace tpe::tie
