// How src/check/main/start.cc, in a program's executable, hands that program to the checker.
#pragma once

namespace tpe::check::detail {

struct Start {
  int (*main)(int, char**, char**);
  int argc;
  char** argv;
  bool has_google_test;
};

// Ends the process with the verdict. It returns only if the program is to run as usual, to list its tests.
void search_program(const Start& start);

}  // namespace tpe::check::detail
