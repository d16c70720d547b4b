#include "tests/check/compose/programs.h"

namespace tpe::testing {

std::vector<Program>& composition_programs() {
  static std::vector<Program> programs;
  return programs;
}

}  // namespace tpe::testing
