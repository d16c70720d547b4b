#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "src/formats/exit_code.h"

namespace tpe::audit {

struct ConformOptions {
  std::vector<std::string> command;
  int sequences = 200;
  std::uint64_t seed = 1;
  std::string vectors_file;  // empty: the built-in ones
  double timeout_seconds = 20;
  bool keep_going = false;
  std::string accepted_file;  // empty: no difference is accepted
};

// Drives an adapter with the vectors and with generated sequences, and compares each reply with the model.
ExitCode conform(const ConformOptions& options, std::ostream& out);

}  // namespace tpe::audit
