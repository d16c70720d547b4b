// delete_locks SOURCE...: deletes each lock in those sources in turn, and searches until some program fails.
#include <chrono>
#include <fstream>
#include <iostream>
#include <optional>
#include <source_location>
#include <span>
#include <string>
#include <vector>

#include "tests/check/compose/programs.h"
#include "tests/check/library/programs.h"

namespace tpe::testing {
namespace {

struct LockSite {
  std::string file;
  unsigned line = 0;
};

const char* deleted_file = "";
unsigned deleted_line = 0;
bool was_reached = false;

std::vector<LockSite> locks_in(std::span<char*> sources) {
  std::vector<LockSite> sites;
  for (const char* source : sources) {
    std::ifstream in(source);
    unsigned number = 0;
    for (std::string line, previous; std::getline(in, line); previous = line) {
      ++number;
      // That one's race is too deep for a search. //tests/spec/tie:tie_notices_test deletes it.
      if (previous.find("Pool::tidy_after_drain") != std::string::npos) continue;
      // That one guards nothing: it lets a worker sleep where it would otherwise spin, which no check can tell apart.
      if (line.find("const Lock wait_for_interrupter") != std::string::npos) continue;
      if (line.find("const Lock ") != std::string::npos) sites.push_back({source, number});
    }
  }
  return sites;
}

std::vector<LibraryProgram> all_programs() {
  std::vector<LibraryProgram> programs = other_programs();
  for (const Program& program : composition_programs()) {
    if (program.options.preemptions > 0) programs.push_back({program.name, program.body, program.options});
  }
  for (LibraryProgram& program : scenario_programs()) programs.push_back(std::move(program));
  return programs;
}

// A program that has not come to the lock at one preemption is not tried at more.
std::optional<std::string> find_failure(std::vector<LibraryProgram> programs) {
  for (int bound = 0; bound <= 2; ++bound) {
    std::vector<LibraryProgram> relevant;
    for (LibraryProgram& program : programs) {
      program.options.preemptions = bound;
      program.options.time_limit = 10s;
      was_reached = false;
      const check::Report report = check::explore(program.body, program.options);
      if (report.verdict == check::Verdict::failed && report.failure != check::Failure::unsupported) {
        return program.name + ", bound " + std::to_string(report.preemptions) + ": " +
               report.explanation.substr(0, report.explanation.find('\n'));
      }
      if (was_reached || bound == 0) relevant.push_back(program);
    }
    programs = std::move(relevant);
  }
  return std::nullopt;
}

}  // namespace

// The checker must not see this, or it would find races on it. A header is reached by another path, so only the files'
// own names are compared.
[[gnu::no_sanitize_thread]] bool is_deleted(const std::source_location& where) noexcept {
  if (where.line() != deleted_line) return false;
  if (__builtin_strcmp(__builtin_strrchr(where.file_name(), '/'), __builtin_strrchr(deleted_file, '/')) != 0)
    return false;
  was_reached = true;
  return true;
}

}  // namespace tpe::testing

int main(int argc, char** argv) {
  using namespace tpe::testing;
  const std::vector<LockSite> sites = locks_in(std::span(argv, static_cast<std::size_t>(argc)).subspan(1));
  std::size_t caught = 0;
  for (const LockSite& site : sites) {
    deleted_file = site.file.c_str();
    deleted_line = site.line;
    const std::optional<std::string> failure = find_failure(all_programs());
    if (failure) ++caught;
    std::cout << site.file << ":" << site.line << ": " << failure.value_or("NOT CAUGHT") << '\n' << std::flush;
  }
  std::cout << caught << " of " << sites.size() << " deleted locks were caught\n";
  return caught == sites.size() && caught > 0 ? 0 : 1;
}
