// Chooses one mutant of a library that plant.py has written. A program starts with the one that TPE_MUTANT names.
#pragma once

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tpe::testing {

struct Mutant {
  std::string_view name;
  std::string_view killed_by;  // a property, if only its programs are to be searched
};

extern const std::vector<Mutant> mutants;
extern std::size_t planted;
inline bool has_reached_mutant = false;

// tpe::check must not see this, or it would find races on it.
[[gnu::no_sanitize_thread]] inline bool is_planted(std::size_t mutant) noexcept {
  if (mutant == planted) has_reached_mutant = true;
  return mutant == planted;
}

inline std::size_t mutant_from_environment() {
  const char* const name = std::getenv("TPE_MUTANT");  // NOLINT(concurrency-mt-unsafe): before main
  std::size_t number = 0;
  while (number < mutants.size() && (name == nullptr || mutants[number].name != name)) ++number;
  if (name != nullptr && number == mutants.size()) throw std::invalid_argument(std::string("no such mutant: ") + name);
  return number;
}

}  // namespace tpe::testing

#define TPE_MUTANTS(...)                                                      \
  const std::vector<tpe::testing::Mutant> tpe::testing::mutants{__VA_ARGS__}; \
  std::size_t tpe::testing::planted = mutant_from_environment();
