// The programs with which tpe::check is turned on tpe itself.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tpe/check.h"

namespace tpe::testing {

struct LibraryProgram {
  std::string name;
  std::function<void()> body;
  check::Options options{};  // its faults
};

// The audit's scenarios.
std::vector<LibraryProgram> scenario_programs();

// What the scenario language cannot say: getters, setters, stop tokens and a shared completion service.
std::vector<LibraryProgram> other_programs();

// The real locks, parker and spin. Each has its own bounds.
std::vector<LibraryProgram> platform_programs();

}  // namespace tpe::testing
