// The ctl word: the run state and the worker count in one atomic, so that "the pool is still running, and I count one
// more worker" is a single compare-and-swap, and so is "nobody is left, and I end it".
//
//   state       top bits   new tasks   queued tasks   entered
//   running     111        accepted    run            at construction
//   shutdown    000        rejected    run            by shutdown
//   stop        001        rejected    handed back    by shutdown_now, from either state above
//   tidying     010        rejected                   at count 0, from stop, or from shutdown with an empty queue
//   terminated  011        rejected                   once the terminated hook has ended
//
// A pool that drains is in shutdown, but still accepts what its own tasks submit.
//
// RunState lists the states in this order, from 0. Read as a signed integer, the word is ordered by state whatever the
// count. The count is not of threads: a worker is counted before its thread exists, and no longer once it has decided
// to leave.
#pragma once

#include <cstdint>

#include "tpe/detail/platform/platform.h"
#include "tpe/stats.h"

namespace TPE_NAMESPACE::detail {

class Ctl {
 public:
  static constexpr int count_bits = 29;
  static constexpr int capacity = (1 << count_bits) - 1;

  constexpr explicit Ctl(std::int32_t word) : word_(word) {}
  constexpr Ctl(RunState state, int count) : word_(((static_cast<int>(state) - 1) << count_bits) | count) {}

  [[nodiscard]] constexpr std::int32_t word() const { return word_; }
  [[nodiscard]] constexpr RunState state() const { return static_cast<RunState>((word_ >> count_bits) + 1); }
  [[nodiscard]] constexpr int count() const { return word_ & capacity; }

  [[nodiscard]] constexpr bool is_running() const { return word_ < 0; }
  [[nodiscard]] constexpr bool has_reached(RunState state) const { return word_ >= Ctl(state, 0).word_; }

  [[nodiscard]] constexpr Ctl with_one_more() const { return Ctl(word_ + 1); }
  [[nodiscard]] constexpr Ctl with_one_fewer() const { return Ctl(word_ - 1); }

 private:
  std::int32_t word_;
};

class AtomicCtl {
 public:
  [[nodiscard]] Ctl load() const { return Ctl(word_.load()); }
  void store(Ctl ctl) { word_.store(ctl.word()); }
  void lower_count() { word_.fetch_sub(1); }

  bool swap_if_still(Ctl expected, Ctl desired) {
    std::int32_t word = expected.word();
    return word_.compare_exchange_strong(word, desired.word());
  }

 private:
  Atomic<std::int32_t> word_{Ctl(RunState::running, 0).word()};
};

}  // namespace TPE_NAMESPACE::detail
