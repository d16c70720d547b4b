// From addresses to files and lines, by the program's own debugging information.
#pragma once

#include <string>
#include <vector>

#include "src/check/runtime/index_map.h"

namespace tpe::checking {

struct SourceFrame {
  enum class Owner { user, tpe, system };

  std::string file;  // empty if it is not known
  int line = 0;
  std::string function;
  Owner owner = Owner::system;
};

// The call that returns to `pc`, and those that it was inlined into, innermost first.
const std::vector<SourceFrame>& frames_at(Address pc);

// The function that holds `pc`, which needs no debugging information.
std::string symbol_at(Address pc);

std::string demangled(const char* name);

// "tpe::Future::get" for "int tpe::Future<int>::get() &&".
std::string plain_name(const std::string& function);

}  // namespace tpe::checking
