// Tells, from one thread's steps alone, when it is going round a loop in which nothing changes, and when it has had the
// processor for so long that the others must have a turn. Without the first, every round of a spin would multiply the
// schedules. Without the second, a schedule could starve the very thread that a loop is waiting for.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "src/check/call_tree.h"

namespace tpe::checking {

class LoopWatch {
 public:
  // Rounds without a change in which a thread can still be preempted. A loop that takes a lock gets more, since it may
  // be publishing plain data on its own stack, which cannot be told from its temporaries.
  static constexpr int open_rounds = 3;
  static constexpr int open_rounds_with_lock = 12;

  static constexpr int steps_in_turn = 1000;
  static constexpr int steps_in_spin = 2100;

  enum class Kind { change, look, lock, yield };
  enum class Pace { usual, repeating, end_of_spin, end_of_turn };

  // Before a step, and after it.
  Pace pace_of(Kind kind, Site site, Address object);
  void note(Kind kind, Site site, Address object);

  [[nodiscard]] bool has_looked_at(Address object) const;
  [[nodiscard]] bool is_first_round(Site site, Address object) const { return rounds_at(site, object) <= 1; }

  // Something has changed, so what the thread does next may differ.
  void forget();

  void shorten_turn() { turn_ = steps_in_turn - 20; }

  int locks_held = 0;
  bool has_written = false;  // plain data off its own stack, since it last unlocked
  bool is_fresh = true;      // it has done nothing since something changed

 private:
  struct Look {
    Site site;
    Address object = 0;
    int rounds = 0;
  };

  [[nodiscard]] int rounds_at(Site site, Address object) const;
  [[nodiscard]] bool is_over(int steps, int limit) const;

  std::array<Look, 16> looks_{};
  std::size_t look_count_ = 0;
  std::size_t oldest_ = 0;
  bool takes_lock_ = false;
  Site latest_yield_;
  int spin_ = 0;
  int turn_ = 0;
  std::uint32_t turns_ = 0;
};

}  // namespace tpe::checking
