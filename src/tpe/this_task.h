// The interrupt of the task that is running on this thread. Outside a task, nothing is ever interrupted.
#pragma once

#include "tpe/duration.h"

namespace TPE_NAMESPACE::this_task {

[[nodiscard]] bool is_interrupted();

// Returns whether the flag was set. The stop token stays stopped, and a task that runs inside another (caller-runs)
// cannot clear the outer one's interrupt.
bool clear_interrupt();

void interrupt();

// Throws Interrupted, and leaves the flag set.
void sleep_for(Duration duration);

}  // namespace TPE_NAMESPACE::this_task
