#include "src/check/explorer.h"

#include <algorithm>
#include <limits>

#include "src/check/program/whole_program.h"
#include "src/engine/whole_search.h"

namespace tpe::checking {
namespace {

using check::Failure;
using check::Report;
using engine::Ending;
using Method = Effort::Method;
using Reduction = engine::Search::Reduction;

constexpr std::size_t most_remembered_states = 8'000'000;
constexpr std::int64_t steps_of_long_search = 2'000'000;  // about a second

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

Explorer::Explorer(const check::detail::Program& program, const check::Options& options,
                   std::vector<Suppression> suppressions, Status& status)
    : status_(status),
      effort_{.options = options, .build = program.build},
      limits_{{options.spawn_failures, options.spurious_wakes, options.early_timeouts},
              options.step_limit,
              options.inside_tpe_locks,
              0,
              options.spurious_failures},
      meter_({.seconds = std::chrono::duration<double>(options.time_limit).count()}),
      run_(program, std::move(suppressions), status.alarm) {}

Report Explorer::search() {
  const check::Options& options = effort_.options;
  if (run_default_until_it_repeats(1) && (has_one_schedule() || search_up_to(options.stale_reads, options.preemptions)))
    return passed_report(effort_, run_.excuses);
  if (options.preemptions == check::unbounded || options.stale_reads == check::unbounded) search_for_simpler_failure();
  return *report_;
}

// A program with one thread, such as a tool that a build runs, then does what it does just once.
bool Explorer::has_one_schedule() const {
  return whole_program != nullptr && latest_.decisions == 0 && run_.threads().size() == 1;
}

// Both go up from 0, so that a failure has the fewest stale reads, and then the fewest preemptions. A limit that no run
// has come up to need not be raised.
bool Explorer::search_up_to(int stale_reads, int preemptions) {
  most_stale_reads_ = 0;
  for (int stale = 0;; stale = stale_reads == check::unbounded ? stale_reads : stale + 1) {
    limits_.stale_reads = stale;
    effort_.needs_no_more_preemptions = false;
    engine::deepen(preemptions, [&](int bound) {
      if (!search_within(preemptions == check::unbounded ? preemptions : bound)) return Ending::stopped;
      if (stale == 0) effort_.finished_bound = preemptions == check::unbounded ? preemptions : bound;
      return effort_.needs_no_more_preemptions || preemptions == check::unbounded ? Ending::stopped : Ending::finished;
    });
    if (report_) return false;
    if (stale == stale_reads || !effort_.caveats.has_weak_order || most_stale_reads_ < stale) return true;
  }
}

// A search with no bound meets its failures in no useful order.
void Explorer::search_for_simpler_failure() {
  if (report_->verdict != check::Verdict::failed || report_->failure == Failure::unsupported ||
      status_.alarm != Alarm::none)
    return;
  Report found = *std::exchange(report_, std::nullopt);
  effort_.caveats.has_weak_order |= found.stale_reads > 0;
  search_up_to(found.stale_reads,
               effort_.options.preemptions == check::unbounded ? found.preemptions : effort_.options.preemptions);
  if (!report_ || report_->verdict != check::Verdict::failed || report_->failure == Failure::unsupported)
    report_ = std::move(found);
  report_->schedules = effort_.schedules;
}

bool Explorer::search_within(int bound) {
  status_.bound = bound == check::unbounded ? Status::no_bound : bound;
  do {
    const Ending ending =
        bound == check::unbounded && can_reverse_races() ? search_with_no_bound() : search_with_bound(bound);
    if (ending == Ending::finished) return true;
  } while (!report_ && begin_again());
  return false;
}

// A thread that the exit of the process cuts short never takes the steps that would show its races.
bool Explorer::can_reverse_races() const {
  const check::Options& options = effort_.options;
  return options.reduce && options.shards == 1 && options.spurious_wakes == 0 && options.early_timeouts == 0 &&
         !has_left_threads_;
}

Ending Explorer::search_with_no_bound() {
  engine::WholeSearch search(run_.footprints.stretches());
  run_.footprints.is_by_steps = true;
  const Ending ending =
      run_all(search, [&] { return has_repeated() && search.has_followed_its_path() && can_reverse_races(); });
  run_.footprints.is_by_steps = false;
  return ending;
}

Ending Explorer::search_with_bound(int bound) {
  const check::Options& options = effort_.options;
  const engine::Shard shard{static_cast<std::size_t>(options.shard), static_cast<std::size_t>(options.shards)};
  engine::Search search(bound, reduction_for(options), shard, most_remembered_states);
  std::optional<SecondCore> second_core;
  std::int64_t steps = 0;
  const Ending ending = run_all(search, [&] {
    if (!follow_up(search)) return false;
    steps += run_.steps();
    if (!second_core && wants_second_core(steps)) {
      run_.footprints.is_shared = true;
      second_core.emplace(search, [&](SecondCore::News& news) { search_as_copy(search, news); });
    }
    return true;
  });
  const SecondCore::News news = second_core ? second_core->stop() : SecondCore::News();
  take_in(news);
  effort_.needs_no_more_preemptions =
      ending == Ending::finished && !search.has_met_bound() && !news.has_met_bound && shard.count == 1;
  return ending;
}

// Returns false if the latest run was not the one that the search had asked for.
bool Explorer::follow_up(engine::Search& search) {
  if (!has_repeated() || !search.has_followed_its_path()) return false;
  if (reduction_for(effort_.options) == Reduction::by_conflicts_too)
    search.find_conflicts(run_.footprints.stretches(), run_.threads().size());
  return true;
}

bool Explorer::wants_second_core(std::int64_t steps_so_far) const {
  const check::Options& options = effort_.options;
  const bool has_just_become_long =
      steps_so_far >= steps_of_long_search && steps_so_far - run_.steps() < steps_of_long_search;
  return has_just_become_long && options.second_core && options.reduce && options.shards == 1 &&
         !run_.has_had_outside_effect() && SecondCore::exists();
}

void Explorer::search_as_copy(engine::Search& search, SecondCore::News& news) {
  run_.end_process_at_outside_effect();
  if (whole_program != nullptr) whole_program->streams.leave_to_original();
  run_all(search, [&] {
    if (!follow_up(search) || (SecondCore::has_printed() && whole_program == nullptr)) return false;
    news = {news.schedules + 1, effort_.caveats, most_stale_reads_, search.has_met_bound()};
    return true;
  });
}

void Explorer::take_in(const SecondCore::News& news) {
  run_.footprints.is_shared = false;
  status_.schedules = effort_.schedules += news.schedules;
  effort_.caveats |= news.caveats;
  most_stale_reads_ = std::max(most_stale_reads_, news.most_stale_reads);
}

bool Explorer::has_repeated() const {
  return latest_.was_checked && !latest_.has_diverged && !latest_.caveats.has_initialised_static;
}

// What was searched before the program changed says nothing of what it is now.
bool Explorer::begin_again() {
  default_end_state_.reset();
  if (latest_.caveats.has_initialised_static || !latest_.was_checked || std::exchange(has_just_left_threads_, false))
    return true;
  effort_.has_kept_state = true;
  if (++surprises_ <= most_surprises) return run_default_until_it_repeats(repeats_after_surprise);
  report_ = unrepeatable("the same choices keep leading to different steps");
  return false;
}

bool Explorer::run_default_until_it_repeats(int times) {
  for (int repeats = 0; repeats < times;) {
    engine::Replay first_options({});
    if (run_all(first_options) != Ending::finished) return false;
    if (has_one_schedule()) return effort_.needs_no_more_preemptions = true;
    if (latest_.caveats.has_initialised_static) {
      default_end_state_.reset();
      continue;
    }
    const std::optional<engine::Fingerprint> before = std::exchange(default_end_state_, latest_.end_state);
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
  const auto runs = static_cast<std::uint64_t>(options.random_runs);
  if (effort_.schedules >= runs) return passed_report(effort_, run_.excuses);
  run_at_random(runs - effort_.schedules);
  return report_ ? *report_ : passed_report(effort_, run_.excuses);
}

Report Explorer::search_then_sample() {
  const double seconds = effort_.options.time_limit.count();
  meter_.allow_seconds(seconds / 2);
  Report searched = search();
  if (searched.verdict != check::Verdict::cut_off || status_.alarm != Alarm::none) return searched;
  meter_.allow_seconds(seconds);
  report_.reset();
  effort_.schedules_before_random = effort_.schedules;
  run_at_random(std::numeric_limits<std::uint64_t>::max());
  return *report_;
}

void Explorer::run_at_random(std::uint64_t runs) {
  const check::Options& options = effort_.options;
  status_.bound = Status::at_random;
  engine::Sample sample(options.seed + (static_cast<std::uint64_t>(options.shard) << 32), runs,
                        std::max<std::size_t>(latest_.decisions, 1));
  const auto prepare = [&] {
    sample.expect_decisions(latest_.decisions);
    if (effort_.caveats.has_weak_order) limits_.stale_reads = options.stale_reads;
    return true;
  };
  prepare();
  run_all(sample, prepare);
  if (report_) look_for_fewer_preemptions();
}

// A random schedule is mostly noise, so each of its choices is dropped if the same failure comes without it.
void Explorer::look_for_fewer_preemptions() {
  if (report_->failure == Failure::none || report_->failure == Failure::unsupported || status_.alarm != Alarm::none)
    return;
  std::size_t attempts_left = 200;
  const auto adopt = [&](const engine::Schedule& shorter) {
    if (attempts_left == 0) return false;
    --attempts_left;
    engine::Replay strategy(shorter);
    Outcome outcome = run_.execute(strategy, limits_);
    status_.schedules = ++effort_.schedules;
    if (!outcome.finding || outcome.finding->failure != report_->failure || outcome.preemptions > latest_.preemptions)
      return false;
    report_ = failed_report(effort_, outcome, run_);
    latest_ = std::move(outcome);
    return true;
  };
  engine::shrink([&] { return engine::shorter_than(latest_.schedule, attempts_left); }, adopt);
  report_->schedules = effort_.schedules;
}

Report Explorer::replay(const engine::Schedule& schedule) {
  effort_.method = Method::replay;
  limits_.stale_reads = effort_.options.stale_reads;
  engine::Replay strategy(schedule);
  run_all(strategy);
  if (report_) return *report_;
  if (latest_.schedule == schedule) return passed_report(effort_, run_.excuses);
  Report report = refusal("the schedule does not fit this program: it names a choice that was not on offer");
  report.schedules = effort_.schedules;
  return report;
}

void Explorer::add_labels(Report& report) const {
  report.labels = run_.labels();
  for (const auto& [label, runs] : report.labels) {
    report.explanation += "  Reached \"" + label + "\" in " + count_of(runs, "run") + ".\n";
  }
}

Ending Explorer::run_all(engine::Strategy& strategy, const std::function<bool()>& goes_on) {
  const Ending ending = engine::explore(strategy, meter_, [&](engine::Strategy& /*strategy*/) {
    run_once(strategy);
    return !report_ && goes_on();
  });
  if (ending == Ending::cut_off) report_ = cut_off_report(effort_);
  return ending;
}

void Explorer::run_once(engine::Strategy& strategy) {
  latest_ = run_.execute(strategy, limits_);
  status_.schedules = ++effort_.schedules;
  effort_.caveats |= latest_.caveats;
  effort_.caveats.has_folded_loop |= run_.memory.has_ended_a_spin();
  most_stale_reads_ = std::max(most_stale_reads_, latest_.stale_reads);
  has_just_left_threads_ = latest_.has_left_threads && !std::exchange(has_left_threads_, true);
  effort_.has_ended_run |= !latest_.was_cut_off;
  if (latest_.was_cut_off) report_ = cut_off_report(effort_);
  if (latest_.finding && latest_.was_checked) report_failure();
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
  engine::Replay again(latest_.schedule);
  const Outcome second = run_.execute(again, limits_);
  report_->schedules = status_.schedules = ++effort_.schedules;
  if (!second.finding && !second.was_cut_off) report_ = unrepeatable("a schedule that had failed then passed");
}

Report Explorer::unrepeatable(const std::string& how) {
  const char* const question =
      whole_program != nullptr ? "Does it read a file that it also changes, or talk to another process?"
                               : "Does it use random numbers, files, or a variable that one run leaves for the next?";
  Report report = refusal("the program does not repeat under the same schedule: " + how + ".\n  " + question);
  if (report_) report.explanation += "\nThe failure was:\n" + report_->explanation;
  report.schedules = effort_.schedules;
  return report;
}

}  // namespace tpe::checking
