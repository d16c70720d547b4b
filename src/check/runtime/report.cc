#include "src/check/runtime/report.h"

#include <array>
#include <ostream>
#include <sstream>

#include "src/check/runtime/schedule_text.h"
#include "src/check/runtime/story.h"

namespace tpe::checking {
namespace {

using check::Failure;
using check::Report;
using check::Verdict;
using Method = Effort::Method;

constexpr std::array verdict_names = {"passed", "failed", "cut_off"};
constexpr std::array failure_names = {"none",      "expectation",    "exception", "deadlock",    "livelock",
                                      "data_race", "use_after_free", "model",     "unsupported", "crash"};
static_assert(failure_names.size() == static_cast<std::size_t>(Failure::crash) + 1);

std::string at_most(int count, const std::string& noun) {
  return "at most " + count_of(static_cast<std::uint64_t>(count), noun);
}

std::string extent_of(const Effort& effort) {
  const check::Options& options = effort.options;
  if (effort.method == Method::replay) return "This is the one schedule that was replayed.";
  if (effort.method == Method::sample) {
    return "They are a random sample (PCT, seed " + std::to_string(options.seed) + "), not a search.";
  }
  const std::string part = options.shards == 1 ? "They cover"
                                               : "This is shard " + std::to_string(options.shard) + " of 0 to " +
                                                     std::to_string(options.shards - 1) + ". Together the shards cover";
  return part + " every schedule with " + at_most(options.preemptions, "preemption") +
         (effort.needs_no_more_preemptions ? ", and there is none with more." : ".");
}

std::string bounds_of(const Effort& effort) {
  const check::Options& options = effort.options;
  std::string text = "  " + extent_of(effort) + "\n  A run had " + at_most(options.spawn_failures, "spawn failure") +
                     ", " + count_of(static_cast<std::uint64_t>(options.spurious_wakes), "spurious wake") + " and " +
                     count_of(static_cast<std::uint64_t>(options.early_timeouts), "early time-out") +
                     ".\n  Values were read in sequentially consistent order.\n";
  if (options.inside_tpe_locks) text += "  No pool was held to the model.\n";
  if (effort.caveats.has_folded_loop) text += "  A loop that saw no change was preempted only in its first rounds.\n";
  if (effort.caveats.has_ended_turn) text += "  A thread that had run for long was made to give way.\n";
  if (effort.caveats.has_hurried_time) text += "  Time was moved on past threads that never blocked.\n";
  if (effort.caveats.has_initialised_static)
    text += "  A static was initialised and kept. Its first uses were seen under one schedule only.\n";
  if (effort.has_kept_state)
    text += "  Early runs changed state that outlives the body. Only the program as they left it was searched.\n";
  return text;
}

}  // namespace

std::string count_of(std::uint64_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

Report passed_report(const Effort& effort) {
  return {.verdict = Verdict::passed,
          .schedules = effort.schedules,
          .schedule = {},
          .explanation = "PASSED: " + count_of(effort.schedules, "schedule") + "\n" + bounds_of(effort)};
}

Report cut_off_report(const Effort& effort) {
  std::ostringstream text;
  text << "CUT OFF at the time limit of " << effort.options.time_limit.count() << " s, after "
       << count_of(effort.schedules, "schedule") << ". Nothing failed, but this is no pass.\n";
  if (effort.finished_bound >= 0)
    text << "  The search with " << at_most(effort.finished_bound, "preemption") << " was finished.\n";
  text << "  Raise time_limit, lower preemptions, make the program smaller, or split the search.\n";
  return {.verdict = Verdict::cut_off, .schedules = effort.schedules, .schedule = {}, .explanation = text.str()};
}

Report refusal(const std::string& why) {
  return {.verdict = Verdict::failed,
          .failure = Failure::unsupported,
          .schedule = {},
          .explanation = "FAILED: unsupported: " + why + "\n"};
}

Report failed_report(const Effort& effort, const Outcome& outcome, const Run& run) {
  const Finding& finding = *outcome.finding;
  const Story story = tell_story(finding, run.trace, run.calls);
  const std::string schedule = to_text({outcome.schedule, run.limits()});
  std::ostringstream text;
  text << "FAILED: " << finding.failure << ": " << finding.headline << "\n" << story.remarks;
  if (!finding.advice.empty()) text << "  " << finding.advice << "\n";
  if (!story.lanes.empty()) text << "\n" << story.lanes;
  text << "\nThis schedule has " << count_of(static_cast<std::uint64_t>(outcome.preemptions), "preemption")
       << ". To run it again: tpe::check::replay(body, \"" << schedule << "\")\n";
  if (outcome.caveats.has_initialised_static)
    text << "This run initialised a static, so it may need a fresh process.\n";
  return {Verdict::failed, finding.failure, effort.schedules, schedule, outcome.preemptions, text.str()};
}

}  // namespace tpe::checking

namespace tpe::check {

std::ostream& operator<<(std::ostream& out, Verdict verdict) {
  return out << checking::verdict_names.at(static_cast<std::size_t>(verdict));
}

std::ostream& operator<<(std::ostream& out, Failure failure) {
  return out << checking::failure_names.at(static_cast<std::size_t>(failure));
}

std::ostream& operator<<(std::ostream& out, const Report& report) { return out << report.explanation; }

}  // namespace tpe::check
