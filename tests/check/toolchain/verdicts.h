// What the tests of this folder say of a report. They need no part of tpe but its checker, so each compiler builds
// them.
#pragma once

#include <string>

#include "tests/support/cppunit.h"
#include "tpe/check.h"

namespace tpe::testing {

inline void check_failure(const check::Report& report, check::Failure failure, const std::string& words) {
  CPPUNIT_ASSERT_EQUAL_MESSAGE(report.explanation, failure, report.failure);
  CHECK_CONTAINS(report.explanation, words);
}

inline void check_race(const check::Report& report) { check_failure(report, check::Failure::data_race, "FAILS"); }

inline void check_passed(const check::Report& report, const std::string& words = "PASSED") {
  CPPUNIT_ASSERT_MESSAGE(report.explanation, report.passed());
  CHECK_CONTAINS(report.explanation, words);
}

}  // namespace tpe::testing
