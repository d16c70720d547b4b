// compose_test PREEMPTIONS: searches each program to that bound, or to its own if that is lower.
#include <algorithm>
#include <iostream>
#include <string>

#include "tests/check/compose/programs.h"

int main(int argc, char** argv) {
  using namespace tpe::testing;
  std::size_t passed = 0;
  for (Program program : composition_programs()) {
    if (argc > 1) program.options.preemptions = std::min(program.options.preemptions, std::stoi(argv[1]));
    program.options.time_limit = 1h;
    const tpe::check::Report report = tpe::check::explore(program.body, program.options);
    std::cout << program.property << ", " << program.name << ": " << report.schedules << " schedules with up to "
              << program.options.preemptions << " preemptions\n";
    if (report.passed()) ++passed;
    if (!report.passed()) std::cout << report;
    std::cout.flush();
  }
  std::cout << passed << " of " << composition_programs().size() << " programs passed\n";
  return passed == composition_programs().size() && passed > 0 ? 0 : 1;
}
