#include "src/check/conduct.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <stdexcept>
#include <system_error>

#include "src/check/primitives/primitives.h"
#include "src/check/supervisor.h"

namespace tpe::checking {
namespace {

using check::Options;
using check::Report;

struct Split {
  int shard = 0;
  int shards = 1;
};

// tpe_check_test's search_shards. Every shard must run every test, so the test framework is kept from dealing them out.
// NOLINTBEGIN(concurrency-mt-unsafe): before main
Split take_over_bazels_shards() noexcept {
  const char* const shard = std::getenv("TEST_SHARD_INDEX");
  const char* const shards = std::getenv("TEST_TOTAL_SHARDS");
  if (std::getenv("TPE_CHECK_SPLIT") == nullptr || shard == nullptr || shards == nullptr) return {};
  const Split split{static_cast<int>(std::strtol(shard, nullptr, 10)),
                    static_cast<int>(std::strtol(shards, nullptr, 10))};
  if (const char* const status = std::getenv("TEST_SHARD_STATUS_FILE")) std::ofstream(status).flush();
  for (const char* name : {"TEST_SHARD_INDEX", "TEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX", "GTEST_TOTAL_SHARDS"})
    unsetenv(name);
  return split;
}
// NOLINTEND(concurrency-mt-unsafe)

const Split bazels_split = take_over_bazels_shards();

void require(bool holds, const char* rule) {
  if (!holds) throw std::invalid_argument(std::string("tpe::check::Options: ") + rule);
}

std::vector<Suppression> suppressions_for(const Options& options) {
  std::vector<Suppression> all = parse_suppressions(options.suppressions.view(), "tpe::check::Options: suppressions");
  std::ranges::move(parse_suppressions(default_suppressions(), "__tsan_default_suppressions"), std::back_inserter(all));
  return all;
}

std::string progress_of(const Status& status, Seconds elapsed) {
  const int bound = status.bound;
  const std::string stage = bound == Status::at_random  ? ", now at random,"
                            : bound == Status::no_bound ? ""
                                                        : ", now with a bound of " + std::to_string(bound) + ",";
  return "tpe::check: " + count_of(status.schedules, "schedule") + stage + " after " +
         std::to_string(static_cast<int>(elapsed.count())) + " s\n";
}

}  // namespace

Options with_bazels_shard(Options options) {
  if (options.shards == 1 && options.shard == 0) {
    options.shard = bazels_split.shard;
    options.shards = bazels_split.shards;
  }
  return options;
}

Options options_for_replay(const Limits& limits, const Options& given) {
  return {.seed = given.seed,
          .spawn_failures = limits.faults.spawn_failures,
          .spurious_wakes = limits.faults.spurious_wakes,
          .early_timeouts = limits.faults.early_timeouts,
          .step_limit = limits.steps,
          .inside_tpe_locks = limits.inside_tpe_locks,
          .suppressions = given.suppressions,
          .stale_reads = limits.stale_reads,
          .spurious_failures = limits.spurious_failures};
}

void validate(const Options& options) {
  require(options.preemptions >= 0, "preemptions must not be negative");
  require(options.time_limit.count() >= 0, "time_limit must not be negative");
  require(options.random_runs >= 0, "random_runs must not be negative");
  require(options.spawn_failures >= 0, "spawn_failures must not be negative");
  require(options.spurious_wakes >= 0, "spurious_wakes must not be negative");
  require(options.early_timeouts >= 0, "early_timeouts must not be negative");
  require(options.stale_reads >= 0, "stale_reads must not be negative");
  require(options.spurious_failures >= 0, "spurious_failures must not be negative");
  require(options.step_limit > 0, "step_limit must be positive");
  require(options.shard >= 0 && options.shard < options.shards, "shard must be from 0 to shards - 1");
}

Report conduct(const check::detail::Program& program, const Options& options,
               const std::function<Report(Explorer&)>& plan,
               const std::function<void(const std::string&)>& print_progress) {
  const std::vector<Suppression> suppressions = suppressions_for(options);
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  static const std::string obstacle = Libraries::obstacle();
  if (!obstacle.empty()) return refusal(obstacle);
  Status status;
  Report report;
  const auto search = [&] {
    Explorer explorer(program, options, suppressions, status);
    report = plan(explorer);
    explorer.add_labels(report);
  };
  try {
    supervise(search, options.time_limit, status.alarm,
              [&](Seconds elapsed) { print_progress(progress_of(status, elapsed)); });
  } catch (const std::system_error& error) {
    return refusal(error.what());
  }
  return report;
}

}  // namespace tpe::checking
