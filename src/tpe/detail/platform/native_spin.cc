#include "tpe/detail/platform/native_spin.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace TPE_NAMESPACE::detail::platform {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Clock::duration longest_spin = 30us;

// What this thread has learnt of the machine.
struct Experience {
  Clock::time_point yield_returned_at;
  Clock::duration yield_took{};
  Clock::time_point no_yields_until;
  int spins_to_skip = 0;
  int skips_after_next_failure = 0;
};

constinit thread_local Experience experience;

// A spin that keeps its core pays only if the thread it waits for is running on another, and otherwise delays that very
// thread. So each that fails doubles the number that we skip.
bool is_worth_keeping_the_core() {
  constexpr int most_skips = 64;
  if (experience.spins_to_skip-- > 0) return false;
  experience.skips_after_next_failure = std::min((2 * experience.skips_after_next_failure) + 1, most_skips);
  experience.spins_to_skip = experience.skips_after_next_failure;
  return true;
}

}  // namespace

// A slow yield is no loss if it comes back to plenty of work, as when the core went to a producer. It is a loss if we
// are about to yield again. The pause is long enough that finding that out anew costs a few percent of the time.
bool yield_if_cheap() {
  const Clock::time_point now = Clock::now();
  if (experience.yield_took > 500us && now - experience.yield_returned_at < experience.yield_took / 16) {
    experience.no_yields_until = now + std::min<Clock::duration>(32 * std::exchange(experience.yield_took, {}), 250ms);
  }
  if (now < experience.no_yields_until) return false;
  std::this_thread::yield();
  experience.yield_returned_at = Clock::now();
  experience.yield_took = experience.yield_returned_at - now;
  return true;
}

bool Spin::go_on() {
  const Clock::time_point now = Clock::now();
  if (end_ == Clock::time_point()) end_ = now + longest_spin;
  if (now >= end_) return false;
  if (is_keeping_the_core_ || yield_if_cheap()) return true;
  return is_keeping_the_core_ = is_worth_keeping_the_core();
}

void Spin::note_success() const {
  if (is_keeping_the_core_) experience.spins_to_skip = experience.skips_after_next_failure = 0;
}

}  // namespace TPE_NAMESPACE::detail::platform
