// mutants_test MUTANT:PROPERTY...: plants each mutant in turn, and searches that property's programs until one fails.
#include <iostream>
#include <optional>
#include <span>
#include <string>

#include "tests/check/compose/planted.h"
#include "tests/check/compose/programs.h"

namespace tpe::testing {
namespace {

const char* planted = "";

std::optional<std::string> find_failure(const std::string& property) {
  for (int bound = 0; bound <= 2; ++bound) {
    for (Program program : composition_programs()) {
      if (program.property != property || program.options.preemptions < bound) continue;
      program.options.preemptions = bound;
      program.options.step_limit = 100'000;
      const check::Report report = check::explore(program.body, program.options);
      if (report.verdict != check::Verdict::failed || report.failure == check::Failure::unsupported) continue;
      return program.name + ": " + report.explanation.substr(0, report.explanation.find('\n'));
    }
  }
  return std::nullopt;
}

}  // namespace

[[gnu::no_sanitize_thread]] bool is_planted(const char* mutant) noexcept {
  return __builtin_strcmp(mutant, planted) == 0;
}

}  // namespace tpe::testing

int main(int argc, char** argv) {
  using namespace tpe::testing;
  int killed = 0;
  for (const std::string argument : std::span(argv, static_cast<std::size_t>(argc)).subspan(1)) {
    const std::string mutant = argument.substr(0, argument.find(':'));
    planted = mutant.c_str();
    const std::optional<std::string> failure = find_failure(argument.substr(mutant.size() + 1));
    if (failure) ++killed;
    std::cout << argument << ": " << failure.value_or("SURVIVED") << '\n' << std::flush;
  }
  std::cout << killed << " of " << argc - 1 << " mutants killed\n";
  return killed == argc - 1 && killed > 0 ? 0 : 1;
}
