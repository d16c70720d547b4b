// Small programs, each with a fault and a mended twin:
//
//   TWINS(lost_update, expectation, 1, {}) { if (is_mended) ... }
//
// names the failure that the faulty one must show, the fewest preemptions that show it, and the options.
#pragma once

#include "tests/support/cppunit.h"
#include "tpe/check.h"

namespace tpe::testing {

// The faulty twin fails as stated, with the reduction and without it, and its replay fails in the same way. The mended
// twin passes.
void judge_twins(void (*program)(bool is_mended), check::Failure failure, int preemptions,
                 const check::Options& options);

}  // namespace tpe::testing

#define TWINS(name, failure, preemptions, ...)                                                               \
  void name##_program(bool is_mended);                                                                       \
  TEST(name) {                                                                                               \
    ::tpe::testing::judge_twins(name##_program, ::tpe::check::Failure::failure, (preemptions), __VA_ARGS__); \
  }                                                                                                          \
  void name##_program(bool is_mended)
