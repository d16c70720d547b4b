// The porting kit's commands.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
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

struct RaceOptions {
  std::vector<std::string> command;
  std::vector<std::string> scenarios;  // none: all the built-in ones that the protocol can express
  int preemptions = 2;
  std::uint64_t pct_runs = 0;  // 0: search instead
  std::uint64_t seed = 1;
  double seconds = std::numeric_limits<double>::infinity();
  double timeout_seconds = 20;
  std::optional<std::string> schedule;  // replay this run of the one scenario instead
  bool shows_points = false;
};

// Runs scenarios on a port through the stepping protocol, with the model judging each effect.
ExitCode search_races(const RaceOptions& options, std::ostream& out);

// Puts each file's events through the model; "-" is standard input. One file that is not a whole trace throws BadInput,
// naming the line. Among several it is reported, and the others are still checked.
ExitCode check_traces(const std::vector<std::string>& files, std::ostream& out);

}  // namespace tpe::audit
