// Turns a crash, or a loop that never reaches a scheduling point, into a result that can be reported with its schedule.
#pragma once

#include <csignal>
#include <functional>

namespace tpe::sim {

inline constexpr int stuck_signal = SIGVTALRM;

// Returns 0 if `body` returns. Otherwise it abandons the body's stacks as they are, and returns the signal of the
// crash, or `stuck_signal` after 5 to 10 seconds of CPU time without a call of note_progress.
int run_guarded(const std::function<void()>& body);

void note_progress() noexcept;

}  // namespace tpe::sim
