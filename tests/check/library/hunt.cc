// hunt locks|compositions [TEXT]: plants each mutant of that kind whose name has that text, and searches until some
// program fails. The weakened memory orders go with the compositions.
#include <chrono>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "tests/check/compose/programs.h"
#include "tests/check/library/programs.h"
#include "tests/check/library/scenario_program.h"
#include "tests/mutants/planted.h"

namespace tpe::testing {
namespace {

std::vector<LibraryProgram> programs_against(const Mutant& mutant) {
  if (mutant.killed_by == "memory_order") return platform_programs();
  const bool is_a_lock = mutant.killed_by.empty();
  std::vector<LibraryProgram> programs = is_a_lock ? other_programs() : std::vector<LibraryProgram>();
  for (const Program& program : composition_programs()) {
    if (is_a_lock ? program.options.preemptions > 0 : program.property == mutant.killed_by) {
      programs.push_back({program.name, program.body, program.options});
    }
  }
  if (is_a_lock) std::ranges::move(scenario_programs(), std::back_inserter(programs));
  return programs;
}

// A program that has not come to the slip at one preemption is not tried at more.
std::optional<std::string> find_failure(std::vector<LibraryProgram> programs) {
  for (int bound = 0; bound <= 2; ++bound) {
    std::vector<LibraryProgram> relevant;
    for (const LibraryProgram& program : programs) {
      check::Options options = program.options;
      options.preemptions = bound;
      options.time_limit = 10s;
      options.step_limit = 100'000;
      has_reached_mutant = false;
      const check::Report report = check::explore(program.body, options);
      forget_abandoned_play();
      if (report.verdict == check::Verdict::failed && report.failure != check::Failure::unsupported) {
        return program.name + ": " + report.explanation.substr(0, report.explanation.find('\n'));
      }
      if ((has_reached_mutant || bound == 0) && program.options.preemptions > bound) relevant.push_back(program);
    }
    programs = std::move(relevant);
  }
  return std::nullopt;
}

}  // namespace
}  // namespace tpe::testing

int main(int argc, char** argv) {
  using namespace tpe::testing;
  const bool wants_locks = argc > 1 && std::string_view(argv[1]) == "locks";
  int tried = 0;
  int killed = 0;
  for (planted = 0; planted < mutants.size(); ++planted) {
    if (mutants[planted].killed_by.empty() != wants_locks) continue;
    if (argc > 2 && mutants[planted].name.find(argv[2]) == std::string_view::npos) continue;
    const std::optional<std::string> failure = find_failure(programs_against(mutants[planted]));
    ++tried;
    if (failure) ++killed;
    std::cout << mutants[planted].name << ": " << failure.value_or("SURVIVED") << '\n' << std::flush;
  }
  std::cout << killed << " of " << tried << " mutants killed\n";
  return killed == tried && killed > 0 ? 0 : 1;
}
