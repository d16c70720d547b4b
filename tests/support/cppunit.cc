#include "tests/support/cppunit.h"

#include <cppunit/BriefTestProgressListener.h>
#include <cppunit/CompilerOutputter.h>
#include <cppunit/TestCase.h>
#include <cppunit/TestResult.h>
#include <cppunit/TestResultCollector.h>
#include <cppunit/TestSuite.h>

#include <iostream>
#include <memory>
#include <span>

namespace tpe::testing {
namespace {

class FunctionTest final : public CppUnit::TestCase {
 public:
  FunctionTest(const char* name, void (*body)()) : CppUnit::TestCase(name), body_(body) {}
  void runTest() override { body_(); }

 private:
  void (*body_)();
};

CppUnit::TestSuite& all_tests() {
  static CppUnit::TestSuite suite;
  return suite;
}

}  // namespace

bool add_test(const char* name, void (*body)()) noexcept {
  all_tests().addTest(std::make_unique<FunctionTest>(name, body).release());
  return true;
}

}  // namespace tpe::testing

int main(int argc, char** argv) {
  CppUnit::TestResult controller;
  CppUnit::TestResultCollector results;
  CppUnit::BriefTestProgressListener progress;
  controller.addListener(&results);
  controller.addListener(&progress);

  CppUnit::TestSuite& tests = tpe::testing::all_tests();
  if (argc == 1) tests.run(&controller);
  for (const char* name : std::span(argv, static_cast<std::size_t>(argc)).subspan(1))
    tests.findTest(name)->run(&controller);

  CppUnit::CompilerOutputter(&results, std::cout).write();
  return results.wasSuccessful() && results.runTests() > 0 ? 0 : 1;
}
