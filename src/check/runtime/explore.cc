// The entry points: they check what they are given, and set the search going under supervision.
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <stdexcept>
#include <system_error>

#include "src/check/runtime/call.h"
#include "src/check/runtime/explorer.h"
#include "src/check/runtime/schedule_text.h"
#include "src/check/runtime/supervisor.h"
#include "tpe/check.h"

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

void validate(const Options& options) {
  require(options.preemptions >= 0, "preemptions must not be negative");
  require(options.time_limit.count() >= 0, "time_limit must not be negative");
  require(options.random_runs >= 0, "random_runs must not be negative");
  require(options.spawn_failures >= 0, "spawn_failures must not be negative");
  require(options.spurious_wakes >= 0, "spurious_wakes must not be negative");
  require(options.early_timeouts >= 0, "early_timeouts must not be negative");
  require(options.step_limit > 0, "step_limit must be positive");
  require(options.shard >= 0 && options.shard < options.shards, "shard must be from 0 to shards - 1");
}

std::string progress_of(const Status& status) {
  const int bound = status.bound;
  return count_of(status.schedules, "schedule") +
         (bound < 0 ? "" : ", now with a bound of " + std::to_string(bound) + ",");
}

Report conduct(const check::detail::Program& program, const Options& options,
               const std::function<Report(Explorer&)>& plan) {
  if (const Call call; call) call.refuse("explore or replay is called inside a run");
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  if (const std::string obstacle = Libraries::obstacle(); !obstacle.empty()) return refusal(obstacle);
  Status status;
  Report report;
  const auto search = [&] {
    Explorer explorer(program, options, status);
    report = plan(explorer);
  };
  try {
    supervise(search, options.time_limit, status.alarm, [&] { return progress_of(status); });
  } catch (const std::system_error& error) {
    return refusal(error.what());
  }
  return report;
}

}  // namespace
}  // namespace tpe::checking

namespace tpe::check::detail {

Report explore(const Program& program, const Options& options) {
  Options mine = options;
  if (options.shards == 1 && options.shard == 0) {
    mine.shard = checking::bazels_split.shard;
    mine.shards = checking::bazels_split.shards;
  }
  checking::validate(mine);
  return checking::conduct(program, mine,
                           mine.random_runs > 0 ? &checking::Explorer::sample : &checking::Explorer::search);
}

Report replay(const Program& program, std::string_view schedule) {
  const auto [choices, limits] = checking::parse_full_schedule(schedule);
  const Options options{.spawn_failures = limits.faults.spawn_failures,
                        .spurious_wakes = limits.faults.spurious_wakes,
                        .early_timeouts = limits.faults.early_timeouts,
                        .step_limit = limits.steps,
                        .inside_tpe_locks = limits.inside_tpe_locks};
  return checking::conduct(program, options, [&](checking::Explorer& explorer) { return explorer.replay(choices); });
}

}  // namespace tpe::check::detail
