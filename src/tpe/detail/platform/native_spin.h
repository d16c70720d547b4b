// How the real platform waits for a moment without sleeping. Only speed depends on anything here.
#pragma once

#include <chrono>

#include "tpe/detail/platform/native_checker.h"

namespace TPE_NAMESPACE::detail::platform {

// Yields the core and returns true, unless yielding has lately proved dear on this thread. With cores to spare, a
// yield returns at once. Without, it gives away a whole time slice, while a sleeper would be woken ahead of the rest.
bool yield_if_cheap();

// About how long a sleeping thread takes to wake. It is no more than a spin lasts.
inline std::chrono::nanoseconds time_to_wake() { return std::chrono::microseconds(checker::is_running() ? 0 : 30); }

class Spin {
 public:
  // Lets a little time pass, or returns false if it is time to sleep instead.
  bool go_on();
  void note_success() const;

 private:
  std::chrono::steady_clock::time_point end_;
  bool is_keeping_the_core_ = false;
};

// Gives another thread a moment to make `ready` true, which is far cheaper for both than a sleep and a wake-up. It
// promises nothing, so callers look again afterwards.
template <class Predicate>
void spin_briefly(Predicate ready) {
  if (checker::skips_spins()) return;
  Spin spin;
  while (!ready()) {
    if (!spin.go_on()) return;
  }
  spin.note_success();
}

}  // namespace TPE_NAMESPACE::detail::platform
