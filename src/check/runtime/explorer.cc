#include "src/check/runtime/explorer.h"

#include <algorithm>
#include <random>

#include "src/sim/search.h"

namespace tpe::checking {
namespace {

using check::Failure;
using check::Report;
using Method = Effort::Method;
using Reduction = sim::Search::Reduction;

constexpr std::size_t most_remembered_states = 8'000'000;

// A cache that fills in early runs soon stops surprising the search. Chance does not, and cannot pass for repetition
// so many times in a row.
constexpr int most_surprises = 20;
constexpr int repeats_after_surprise = 40;

// An early time-out moves the clock, which any step may depend on.
Reduction reduction_for(const check::Options& options) {
  if (!options.reduce) return Reduction::off;
  return options.early_timeouts > 0 ? Reduction::on : Reduction::by_conflicts_too;
}

}  // namespace

Explorer::Explorer(const check::detail::Program& program, const check::Options& options, Status& status)
    : status_(status),
      effort_{.options = options},
      limits_{{options.spawn_failures, options.spurious_wakes, options.early_timeouts},
              options.step_limit,
              options.inside_tpe_locks},
      run_(program, status.alarm) {}

// Going up from 0 finds most faults sooner, and finds each with the fewest preemptions that show it.
Report Explorer::search() {
  if (!run_default_until_it_repeats(1)) return *report_;
  for (int bound = 0; bound <= effort_.options.preemptions && !effort_.needs_no_more_preemptions; ++bound) {
    if (!search_within(bound)) return *report_;
    effort_.finished_bound = bound;
  }
  return passed_report(effort_);
}

bool Explorer::search_within(int bound) {
  const check::Options& options = effort_.options;
  const sim::Shard shard{static_cast<std::size_t>(options.shard), static_cast<std::size_t>(options.shards)};
  const Reduction reduction = reduction_for(options);
  status_.bound = bound;
  for (;;) {
    sim::Search search(bound, reduction, shard, most_remembered_states);
    for (;;) {
      if (!run(search)) return false;
      if (latest_.has_diverged || latest_.caveats.has_initialised_static || !search.has_followed_its_path()) break;
      if (reduction == Reduction::by_conflicts_too)
        search.find_conflicts(run_.footprints.stretches(), run_.threads().size());
      if (search.next_schedule()) continue;
      effort_.needs_no_more_preemptions = !search.has_met_bound() && shard.count == 1;
      return true;
    }
    if (!begin_again()) return false;
  }
}

// What was searched before the program changed says nothing of what it is now.
bool Explorer::begin_again() {
  default_end_state_.reset();
  if (latest_.caveats.has_initialised_static) return true;
  effort_.has_kept_state = true;
  if (++surprises_ <= most_surprises) return run_default_until_it_repeats(repeats_after_surprise);
  report_ = unrepeatable("the same choices keep leading to different steps");
  return false;
}

bool Explorer::run_default_until_it_repeats(int times) {
  for (int repeats = 0; repeats < times;) {
    sim::Replay first_options({});
    if (!run(first_options)) return false;
    if (latest_.caveats.has_initialised_static) {
      default_end_state_.reset();
      continue;
    }
    const std::optional<sim::Fingerprint> before = std::exchange(default_end_state_, latest_.end_state);
    if (before && before != latest_.end_state) return begin_again();
    if (before) ++repeats;
  }
  return true;
}

// The first two runs take the first option everywhere. They show how long a run is, and that it repeats.
Report Explorer::sample() {
  effort_.method = Method::sample;
  const check::Options& options = effort_.options;
  if (options.random_runs > 2 && !run_default_until_it_repeats(1)) return *report_;
  std::mt19937_64 seeds(options.seed + (static_cast<std::uint64_t>(options.shard) << 32));
  std::size_t decisions = std::max<std::size_t>(latest_.decisions, 1);
  while (effort_.schedules < static_cast<std::uint64_t>(options.random_runs)) {
    const std::uint64_t seed = seeds();
    sim::Pct strategy(seed, static_cast<int>(seed % 5) + 1, decisions);
    if (!run(strategy)) {
      look_for_fewer_preemptions();
      return *report_;
    }
    decisions = std::max(decisions, latest_.decisions);
  }
  return passed_report(effort_);
}

// A random schedule is mostly noise, so each of its choices is dropped if the same failure comes without it.
void Explorer::look_for_fewer_preemptions() {
  if (report_->failure == Failure::none || report_->failure == Failure::unsupported || status_.alarm != Alarm::none)
    return;
  constexpr int most_attempts = 200;
  Outcome best = latest_;
  std::size_t kept = 0;
  for (int attempt = 0; attempt < most_attempts && kept < best.schedule.size(); ++attempt) {
    sim::Schedule shorter = best.schedule;
    shorter.erase(std::next(shorter.rbegin(), static_cast<std::ptrdiff_t>(kept))->first);
    sim::Replay strategy(shorter);
    Outcome outcome = run_.execute(strategy, limits_);
    status_.schedules = ++effort_.schedules;
    if (outcome.finding && outcome.finding->failure == report_->failure && outcome.preemptions <= best.preemptions) {
      report_ = failed_report(effort_, outcome, run_);
      best = std::move(outcome);
    } else {
      ++kept;
    }
  }
  report_->schedules = effort_.schedules;
}

Report Explorer::replay(const sim::Schedule& schedule) {
  effort_.method = Method::replay;
  sim::Replay strategy(schedule);
  run(strategy);
  if (report_) return *report_;
  if (latest_.schedule == schedule) return passed_report(effort_);
  Report report = refusal("the schedule does not fit this program: it names a choice that was not on offer");
  report.schedules = effort_.schedules;
  return report;
}

bool Explorer::run(sim::Strategy& strategy) {
  if (std::chrono::steady_clock::now() - start_ >= effort_.options.time_limit) {
    report_ = cut_off_report(effort_);
    return false;
  }
  latest_ = run_.execute(strategy, limits_);
  status_.schedules = ++effort_.schedules;
  effort_.caveats |= latest_.caveats;
  if (latest_.was_cut_off) report_ = cut_off_report(effort_);
  if (latest_.finding) report_failure();
  return !report_;
}

// What a program asserts may depend on what earlier runs left behind, or on chance, and is then not the schedule's
// doing. Races and deadlocks are what they are. So is a failure in the first run, or in one that initialised a static.
void Explorer::report_failure() {
  report_ = failed_report(effort_, latest_, run_);
  const bool is_asserted = report_->failure == Failure::expectation || report_->failure == Failure::exception;
  if (!is_asserted || effort_.schedules == 1 || latest_.caveats.has_initialised_static) return;
  if (latest_.schedule.empty() && default_end_state_) {
    report_ = unrepeatable("a schedule that had passed then failed");
    return;
  }
  sim::Replay again(latest_.schedule);
  const Outcome second = run_.execute(again, limits_);
  report_->schedules = status_.schedules = ++effort_.schedules;
  if (!second.finding && !second.was_cut_off) report_ = unrepeatable("a schedule that had failed then passed");
}

Report Explorer::unrepeatable(const std::string& how) {
  Report report = refusal("the program does not repeat under the same schedule: " + how +
                          ".\n  Does it use random numbers, files, or a variable that one run leaves for the next?");
  if (report_) report.explanation += "\nThe failure was:\n" + report_->explanation;
  report.schedules = effort_.schedules;
  return report;
}

}  // namespace tpe::checking
