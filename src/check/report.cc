#include "src/check/report.h"

#include <array>
#include <ostream>
#include <sstream>

#include "src/check/program/whole_program.h"
#include "src/check/schedule_text.h"
#include "src/check/story.h"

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
  if (options.preemptions == check::unbounded) return part + " every schedule: no bound on preemptions applied.";
  return part + " every schedule with " + at_most(options.preemptions, "preemption") +
         (effort.needs_no_more_preemptions ? ", and there is none with more." : ".");
}

std::string memory_of(const Effort& effort) {
  const int stale_reads = effort.options.stale_reads;
  if (stale_reads == 0 || !effort.caveats.has_weak_order) return "Values were read in sequentially consistent order.";
  const std::string limit = stale_reads == check::unbounded ? "No bound on stale reads applied"
                                                            : "A run had " + at_most(stale_reads, "stale read");
  return limit + ", and there was no load buffering.";
}

std::string bounds_of(const Effort& effort) {
  const check::Options& options = effort.options;
  std::string text = "  " + extent_of(effort) + "\n  A run had " + at_most(options.spawn_failures, "spawn failure") +
                     ", " + count_of(static_cast<std::uint64_t>(options.spurious_wakes), "spurious wake") + " and " +
                     count_of(static_cast<std::uint64_t>(options.early_timeouts), "early time-out") + ".\n  " +
                     memory_of(effort) + "\n";
  if (options.spurious_failures > 0) {
    text += "  A run had " + at_most(options.spurious_failures, "spurious failure") +
            (effort.build == check::detail::Build::gcc ? ".\n" : ", but clang makes every compare_exchange strong.\n");
  }
  if (effort.caveats.has_forgotten_stores) text += "  A long run's older stores were made visible to all.\n";
  if (options.inside_tpe_locks) text += "  No pool was held to the model.\n";
  if (effort.caveats.has_folded_loop) text += "  A loop that saw no change was preempted only in its first rounds.\n";
  if (effort.caveats.has_ended_turn) text += "  A thread that had run for long was made to give way.\n";
  if (effort.caveats.has_hurried_time) text += "  Time was moved on past threads that never blocked.\n";
  if (effort.caveats.has_initialised_static)
    text += "  A static was initialised and kept. Its first uses were seen under one schedule only.\n";
  if (effort.caveats.has_signalled_process)
    text += "  A signal to the process was handled by its sender, and the handler's races were not looked for.\n";
  if (effort.has_kept_state)
    text += "  Early runs changed state that outlives the body. Only the program as they left it was searched.\n";
  return text;
}

// tests/check/toolchain/accesses_test.cc holds each compiler to its line.
std::string blind_spot_of(check::detail::Build build) {
  switch (build) {
    case check::detail::Build::gcc:
      return "  g++ does not show some structs that are passed to a call, or initialised straight from one.\n";
    case check::detail::Build::clang:
      return "  clang does not show a long double, a wide vector, or some bit-fields and structs passed by value.\n";
    case check::detail::Build::either:
      return blind_spot_of(check::detail::Build::gcc) + blind_spot_of(check::detail::Build::clang);
    case check::detail::Build::without_all_flags: break;
  }
  return "  The test lacks some of the flags of tpe::check, so the compiler may have hidden copies and whole "
         "structs.\n";
}

std::string taken_on_trust(const Effort& effort, const Excuses& excuses) {
  std::string text = blind_spot_of(effort.build);
  if (effort.caveats.has_trusted_annotation || excuses.has_used_annotation())
    text += "  The program's annotations for ThreadSanitizer were believed.\n";
  for (const std::string& line : excuses.used_suppressions()) text += "  Races were suppressed by " + line + "\n";
  return text;
}

std::string way_to_replay(const std::string& schedule, const Run& run) {
  if (whole_program != nullptr) return "\n  " + whole_program->command_to_replay(schedule);
  return " tpe::check::replay(body, \"" + schedule + (run.excuses.has_suppressions() ? "\", options)" : "\")");
}

}  // namespace

std::string count_of(std::uint64_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

Report passed_report(const Effort& effort, const Excuses& excuses) {
  return {.verdict = Verdict::passed,
          .schedules = effort.schedules,
          .schedule = {},
          .explanation = "PASSED: " + count_of(effort.schedules, "schedule") + "\n" + bounds_of(effort) +
                         taken_on_trust(effort, excuses)};
}

Report cut_off_report(const Effort& effort) {
  std::ostringstream text;
  text << "CUT OFF at the time limit of " << effort.options.time_limit.count() << " s, after "
       << count_of(effort.schedules, "schedule") << ". Nothing failed, but this is no pass.\n";
  if (effort.finished_bound >= 0) {
    text << "  The search with "
         << (effort.finished_bound == check::unbounded ? "any preemptions"
                                                       : at_most(effort.finished_bound, "preemption"))
         << (effort.caveats.has_weak_order ? " and no stale read" : "") << " was finished.\n";
  }
  if (effort.schedules_before_random) {
    text << "  The search was left after " << count_of(*effort.schedules_before_random, "schedule") << ", and then "
         << count_of(effort.schedules - *effort.schedules_before_random, "random one") << " followed.\n";
  }
  text << (effort.has_ended_run || effort.schedules == 0
               ? "  Raise time_limit, lower preemptions, make the program smaller, or split the search.\n"
               : "  The first run never ended. It is too long, or it waits in a call that is not scheduled, while the "
                 "clock stands still.\n");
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
  text << story.causes;
  if (!story.lanes.empty()) text << "\n" << story.lanes;
  text << "\nThis schedule has " << count_of(static_cast<std::uint64_t>(outcome.preemptions), "preemption")
       << (outcome.stale_reads == 0 ? ""
                                    : " and " + count_of(static_cast<std::uint64_t>(outcome.stale_reads), "stale read"))
       << ". To run it again:" << way_to_replay(schedule, run) << "\n";
  if (outcome.caveats.has_initialised_static)
    text << "This run initialised a static, so it may need a fresh process.\n";
  return {Verdict::failed,    finding.failure, effort.schedules, schedule, outcome.preemptions, text.str(), {},
          outcome.stale_reads};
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
