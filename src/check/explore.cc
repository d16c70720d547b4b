// The entry points for a body.
#include <iostream>

#include "src/check/call.h"
#include "src/check/conduct.h"
#include "tpe/check.h"

namespace tpe::check::detail {
namespace {

void print_progress(const std::string& line) { std::cerr << line; }

[[gnu::always_inline]] inline void refuse_inside_a_run() {
  if (const checking::Call call; call) call.refuse("explore or replay is called inside a run");
}

}  // namespace

Report explore(const Program& program, const Options& options) {
  refuse_inside_a_run();
  const Options mine = checking::with_bazels_shard(options);
  checking::validate(mine);
  const auto plan = mine.random_runs > 0 ? &checking::Explorer::sample : &checking::Explorer::search;
  return checking::conduct(program, mine, plan, print_progress);
}

Report replay(const Program& program, std::string_view schedule, const Options& given) {
  refuse_inside_a_run();
  const checking::FullSchedule full = checking::parse_full_schedule(schedule);
  const auto plan = [&](checking::Explorer& explorer) { return explorer.replay(full.choices); };
  return checking::conduct(program, checking::options_for_replay(full.limits, given), plan, print_progress);
}

}  // namespace tpe::check::detail
