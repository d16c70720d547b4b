// Turns a crash, or a loop that never reaches a scheduling point, into a result that can be reported with its schedule.
#pragma once

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace tpe::engine {

inline constexpr int stuck_signal = SIGVTALRM;

// Returns 0 if `body` returns. Otherwise it abandons the body's stacks as they are, and returns the signal of the
// crash, or `stuck_signal`. Unless a BorrowedSignals exists, the first call takes those signals for good, and starts a
// timer that finds a body stuck after 5 to 10 seconds of CPU time without a call of note_progress.
int run_guarded(const std::function<void()>& body);

void note_progress() noexcept;

// From any thread: whether note_progress has been called since this was last asked.
bool has_progressed() noexcept;

// The instruction at which the latest signal ended a body.
std::uintptr_t interrupted_at() noexcept;

// For a guest in someone else's process: takes the signals for the calling thread, and gives them back. There is no
// timer. The body is stuck when another thread sends this one `stuck_signal`.
class BorrowedSignals {
 public:
  BorrowedSignals();
  ~BorrowedSignals();
  BorrowedSignals(const BorrowedSignals&) = delete;
  BorrowedSignals& operator=(const BorrowedSignals&) = delete;

 private:
  std::vector<std::byte> stack_;
  stack_t owners_stack_{};
};

}  // namespace tpe::engine
