// The audit's commands on the simulator. Each prints to standard output, and throws BadInput.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "src/audit/report.h"

namespace tpe::audit {

struct AuditOptions {
  std::uint64_t seed = 1;
  int interleavings = 30'000;
  int pct_programs = 200;
  int sequences = 1500;
  int compositions = 1000;
  int preemptions = 1;
  bool skip_search = false;
  bool json = false;
};

struct ExploreOptions {
  std::vector<std::string> scenarios;  // none: all the built-in ones
  int preemptions = 2;
  std::uint64_t pct_runs = 0;  // 0: search instead
  std::uint64_t seed = 1;
  double seconds = std::numeric_limits<double>::infinity();
  std::size_t shard = 0;
  std::size_t shards = 1;
  bool json = false;
};

struct ReplayOptions {
  std::string scenario;
  std::string schedule = "-";
  std::string format = "lanes";
  std::string claim;
  std::uint64_t pct_seed = 0;  // 0: follow the schedule
};

ExitCode run_audit(const AuditOptions& options);
ExitCode run_explore(const ExploreOptions& options);
ExitCode run_replay(const ReplayOptions& options);
ExitCode show_witnesses(const std::string& name);
ExitCode show_scenarios(const std::string& name);

}  // namespace tpe::audit
