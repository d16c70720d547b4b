// The search has a thread of its own, and the thread that asked for it watches: it shows progress, and ends a run that
// is blocked in the kernel, is stuck in a loop or has overrun the time limit. No timer or signal is needed until then.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <string>

#include "src/check/run.h"

namespace tpe::checking {

using Seconds = std::chrono::duration<double>;

// Returns when `search` has, and throws what it throws.
void supervise(const std::function<void()>& search, Seconds time_limit, std::atomic<Alarm>& alarm,
               const std::function<void(Seconds)>& show_progress);

}  // namespace tpe::checking
