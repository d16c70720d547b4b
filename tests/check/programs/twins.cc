#include "tests/check/programs/twins.h"

namespace tpe::testing {
namespace {

// Without the lanes, which show a static's initialiser only in the first run of all.
std::string finding_of(const check::Report& report) {
  return report.explanation.substr(0, report.explanation.find("\n\n"));
}

}  // namespace

void judge_twins(void (*program)(bool is_mended), check::Failure failure, int preemptions,
                 const check::Options& options) {
  const auto faulty = [program] { program(false); };
  check::Options patient = options;
  patient.time_limit = std::chrono::minutes(10);  // for a loaded machine

  const check::Report report = check::explore(faulty, patient);
  CPPUNIT_ASSERT_EQUAL_MESSAGE(report.explanation, failure, report.failure);
  CPPUNIT_ASSERT_EQUAL_MESSAGE(report.explanation, preemptions, report.preemptions);
  const check::Report again = check::replay(faulty, report.schedule);
  CHECK_EQUAL(again.schedule, report.schedule);
  CHECK_EQUAL(finding_of(again), finding_of(report));

  check::Options unreduced = patient;
  unreduced.reduce = false;
  const check::Report plain = check::explore(faulty, unreduced);
  CHECK_EQUAL(plain.failure, failure);
  CHECK_EQUAL(plain.preemptions, preemptions);

  const check::Report mended = check::explore([program] { program(true); }, patient);
  CPPUNIT_ASSERT_MESSAGE(mended.explanation, mended.passed());
}

}  // namespace tpe::testing
