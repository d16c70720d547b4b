// The outcomes that the memory model allows a small program, by brute force: every choice of what each read reads and
// of each modification order, held to the axioms as they are published. It shares nothing with the checker.
//
// They are RC11's (Lahav, Vafeiadis, Kang, Hur and Dreyer, PLDI 2017), with C++20's release sequences. The single order
// must satisfy both RC11's rule and that of C++20's [atomics.order].
#pragma once

#include <atomic>
#include <set>
#include <vector>

namespace tpe::testing::axioms {

inline constexpr int locations = 2;  // each starts as 0

struct Instruction {
  enum class Verb { load, store, exchange, compare_exchange, fence };

  Verb verb = Verb::load;
  int location = 0;
  std::memory_order order = std::memory_order_seq_cst;
  int value = 0;
  int expected = 0;
  std::memory_order failure_order = std::memory_order_relaxed;
};

using Program = std::vector<std::vector<Instruction>>;

// What each instruction read, or 0, thread by thread; and then the final value of each location.
using Outcome = std::vector<int>;

std::set<Outcome> allowed_outcomes(const Program& program);

}  // namespace tpe::testing::axioms
