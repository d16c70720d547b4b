// From addresses to files and lines, by the program's own debugging information.
#pragma once

#include <string>
#include <vector>

#include "src/check/index_map.h"

namespace tpe::checking {

struct SourceFrame {
  // A library is one whose headers are installed beside the system's, such as Boost.
  enum class Owner { user, tpe, library, system };

  std::string file;  // empty if it is not known
  int line = 0;
  std::string function;
  Owner owner = Owner::system;
};

inline bool is_in_atomic_header(const SourceFrame& frame) {
  return frame.owner == SourceFrame::Owner::system &&
         (frame.file.ends_with("/atomic") || frame.file.ends_with("/atomic_base.h"));
}

// The call that returns to `pc`, and those that it was inlined into, innermost first.
const std::vector<SourceFrame>& frames_at(Address pc);

// The function that holds `pc`, which needs no debugging information.
std::string symbol_at(Address pc);

// The global or static variable that holds `address`, or nothing.
const std::string& variable_at(Address address);

// The path of the executable or shared library that holds `pc`, and whether that is the checker's own.
std::string library_name_at(Address pc);
bool is_in_a_library(Address address);  // or in the executable
bool is_in_checker(Address pc);

// "boost/asio" for "/usr/include/boost/asio/io_context.hpp".
std::string library_of(const SourceFrame& frame);

std::string demangled(const char* name);

// "tpe::Future::get" for "int tpe::Future<int>::get() &&".
std::string plain_name(const std::string& function);

}  // namespace tpe::checking
