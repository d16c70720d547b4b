#include "src/porting/races/races.h"

#include <chrono>
#include <iomanip>
#include <iostream>
#include <map>

#include "src/check/render.h"
#include "src/porting/adapter.h"
#include "src/porting/races/runner.h"
#include "src/scenario/builtin.h"
#include "src/scenario/explore.h"
#include "src/scenario/shrink.h"
#include "src/sim/search.h"

namespace tpe::audit {
namespace {

using Clock = std::chrono::steady_clock;

// Counts the runs of a search or of a shrinking, and ends it when they or the time run out.
class Meter {
 public:
  struct Spent {};

  Meter(double seconds, std::uint64_t most_runs) : seconds_(seconds), most_runs_(most_runs) {}

  void count_run() {
    const double elapsed = std::chrono::duration<double>(Clock::now() - start_).count();
    if (runs_ == most_runs_ || elapsed >= seconds_) throw Spent();
    ++runs_;
    if (elapsed < next_progress_) return;
    std::cerr << "  " << static_cast<int>(elapsed) << " s: " << runs_ << " schedules, no violation yet\n";
    next_progress_ = elapsed + progress_interval;
  }

  [[nodiscard]] std::uint64_t runs() const { return runs_; }

 private:
  static constexpr double progress_interval = 20;
  const double seconds_;
  const std::uint64_t most_runs_;
  const Clock::time_point start_ = Clock::now();
  std::uint64_t runs_ = 0;
  double next_progress_ = progress_interval;
};

struct FailedRun {
  Scenario scenario;
  PortRunner::Result result;
};

std::string for_a_shell(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=/.,:@").find(static_cast<char>(c)) != std::string::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string label_of(const Scenario& scenario) {
  return scenario.name.empty() ? "(unnamed)" : in_quotes(scenario.name);
}

std::string verdict_of(const PortRunner::Result& result) {
  if (result.adapter_failure) return "FAILED: " + *result.adapter_failure;
  if (!result.failure) return "No violation in this run.";
  const auto& [violation, concerned] = *result.failure;
  return "VIOLATED " + std::string(model::name_of(violation.property)) + ": " + std::string(violation.rule) +
         "\nIt concerns " + concerned + ".";
}

bool has_failed(const PortRunner::Result& result) { return result.failure || result.adapter_failure; }

class RaceSearch {
 public:
  RaceSearch(const RaceOptions& options, std::ostream& out)
      : options_(options), out_(out), adapter_(options.command, options.timeout_seconds), hello_(greet(adapter_)) {}

  ExitCode run(const std::vector<Scenario>& scenarios) {
    if (!hello_.can_step)
      return unfinished(
          R"(the adapter's hello has no "stepping", so nothing was searched. docs/races.md says what to add.)");
    if (options_.schedule) return replay(scenarios.front());
    out_ << "Searching " << in_quotes(hello_.name) << " for races\n";
    std::vector<Entry> entries = translate(scenarios);
    if (entries.empty()) return unfinished("no scenario could be run.");
    Meter meter(options_.seconds, std::numeric_limits<std::uint64_t>::max());
    try {
      const std::optional<FailedRun> failed =
          options_.pct_runs > 0 ? sample_all(entries, meter) : search_all(entries, meter);
      if (failed) return report(*failed, meter.runs());
    } catch (const Meter::Spent&) {
      return unfinished("the time ran out after " + counted(meter.runs(), "schedule") + ", with no violation.");
    }
    return conclude(entries, meter.runs());
  }

 private:
  struct Entry {
    Program program;
    std::uint64_t cost = 0;  // the schedules that its latest search took
  };

  std::vector<Entry> translate(const std::vector<Scenario>& scenarios) {
    std::vector<Entry> entries;
    std::map<std::string, std::vector<std::string>> skipped;
    for (const Scenario& scenario : scenarios) {
      try {
        entries.push_back({Program(scenario, hello_)});
      } catch (const CannotRun& reason) {
        skipped[reason.what()].push_back(label_of(scenario));
        ++skipped_;
      }
    }
    for (const auto& [reason, labels] : skipped) out_ << "  skipped for " << reason << ": " << joined(labels) << '\n';
    out_.flush();
    return entries;
  }

  // ---- Searching ----

  // Each preemption costs about ten times the last, and most races need few. So every scenario is searched to one bound
  // before any to the next, and the cheapest first.
  std::optional<FailedRun> search_all(std::vector<Entry>& entries, Meter& meter) {
    for (bound_ = 0; bound_ <= options_.preemptions; ++bound_) {
      std::ranges::sort(entries, {}, [](const Entry& e) { return std::tie(e.cost, e.program.scenario.name); });
      const std::uint64_t runs_before = meter.runs();
      for (Entry& entry : entries) {
        const std::uint64_t before = meter.runs();
        if (auto failed = search(entry.program, bound_, meter)) return failed;
        entry.cost = meter.runs() - before;
      }
      out_ << "  up to " << counted(static_cast<std::size_t>(bound_), "preemption") << ": "
           << meter.runs() - runs_before << " schedules\n"
           << std::flush;
    }
    return std::nullopt;
  }

  std::optional<FailedRun> search(const Program& program, int preemptions, Meter& meter) {
    PortRunner runner(adapter_, program, census_);
    sim::Search strategy(preemptions);
    const PortRunner::Watch watch{.is_pointless = [&strategy] { return strategy.is_redundant(); }};
    do {
      meter.count_run();
      if (auto failed = failure_in(program, runner.run(strategy, watch))) return failed;
    } while (strategy.next_schedule());
    return std::nullopt;
  }

  std::optional<FailedRun> sample_all(const std::vector<Entry>& entries, Meter& meter) {
    bound_ = 2;  // for the shrinking
    std::mt19937_64 seeds(options_.seed);
    for (const auto& [program, cost] : entries) {
      PortRunner runner(adapter_, program, census_);
      for (std::uint64_t i = 0; i < options_.pct_runs; ++i) {
        meter.count_run();
        sim::Pct strategy = pct_for(program.scenario, seeds());
        if (auto failed = failure_in(program, runner.run(strategy, {}))) return failed;
      }
    }
    return std::nullopt;
  }

  std::optional<FailedRun> failure_in(const Program& program, PortRunner::Result result) {
    has_run_a_task_ |= result.has_run_a_task;
    return has_failed(result) ? std::optional(FailedRun{program.scenario, std::move(result)}) : std::nullopt;
  }

  // ---- Shrinking ----

  FailedRun shrink(FailedRun failed) {
    Meter meter(shrinking_seconds, shrinking_runs);
    try {
      if (options_.pct_runs > 0) adopt(Scenario(failed.scenario), failed, meter);
      for (bool has_shrunk = true; std::exchange(has_shrunk, false);) {
        // An edit that did not help is unlikely to help after the next, so the list is not begun afresh each time.
        std::vector<Scenario> candidates = smaller_than(failed.scenario);
        for (std::size_t i = 0; i < candidates.size(); ++i) {
          while (i < candidates.size() && adopt(candidates[i], failed, meter)) {
            candidates = smaller_than(failed.scenario);
            has_shrunk = true;
          }
        }
      }
    } catch (const Meter::Spent&) {
      out_ << "Shrinking stopped early: it reached its limit of " << shrinking_runs << " schedules or "
           << shrinking_seconds << " s\n";
    } catch (const AdapterFailure& failure) {
      out_ << "Shrinking stopped early: " << failure.what() << '\n';
    }
    return failed;
  }

  // Takes that program's run with the fewest preemptions, if it breaks the same property with no more than before.
  bool adopt(const Scenario& candidate, FailedRun& failed, Meter& meter) try {
    const Program program(candidate, hello_);
    for (int preemptions = 0; preemptions <= bound_; ++preemptions) {
      std::optional<FailedRun> found = search(program, preemptions, meter);
      if (!found) continue;
      if (found->result.adapter_failure) throw AdapterFailure(*found->result.adapter_failure);
      if (found->result.failure->violation.property != failed.result.failure->violation.property) return false;
      failed = *std::move(found);
      bound_ = preemptions;
      return true;
    }
    return false;
  } catch (const CannotRun&) {
    return false;
  }

  // ---- Reporting ----

  ExitCode replay(const Scenario& scenario) try {
    const sim::Schedule schedule = sim::parse_schedule(options_.schedule.value_or(""));
    const Program program(scenario, hello_);
    sim::Replay strategy(schedule);
    const FailedRun run{
        scenario, PortRunner(adapter_, program, census_, 0).run(strategy, {.shows_points = options_.shows_points})};
    if (run.result.schedule != schedule && !has_failed(run.result)) {
      throw BadInput("the schedule does not fit this run: it belongs to one scenario and one version of the port");
    }
    print(run);
    return has_failed(run.result) ? ExitCode::violated : ExitCode::passed;
  } catch (const CannotRun& reason) {
    throw BadInput(std::string("this scenario cannot be run, for ") + reason.what());
  } catch (const std::invalid_argument& error) {
    throw BadInput(error.what());
  }

  // The violation itself comes first, since shrinking takes time.
  ExitCode report(const FailedRun& failed, std::uint64_t runs) {
    if (failed.result.failure) {
      out_ << "Schedule " << runs << " breaks " << model::name_of(failed.result.failure->violation.property) << ", in "
           << label_of(failed.scenario) << '\n'
           << std::flush;
    }
    const FailedRun shortest = failed.result.failure ? shrink(failed) : failed;
    out_ << '\n';
    print(shortest);
    return ExitCode::violated;
  }

  void print(const FailedRun& run) {
    out_ << "Program\n"
         << to_text(run.scenario) << "\nInterleaving\n"
         << as_lanes(run.result.history) << '\n'
         << verdict_of(run.result) << "\nReplay: ./bazelw run //:audit -- conform --races --scenario "
         << shell_argument_for(run.scenario) << " --schedule=" << sim::to_text(run.result.schedule) << " --";
    for (const std::string& word : options_.command) out_ << ' ' << for_a_shell(word);
    out_ << '\n';
  }

  ExitCode conclude(const std::vector<Entry>& entries, std::uint64_t runs) {
    out_ << "Points: " << census_.points() << '\n';
    const std::vector<std::string> gaps = census_.gaps();
    for (const std::string& gap : gaps) out_ << "  " << gap << '\n';
    if (!gaps.empty()) return unfinished("no violation, but the port has too few points for that to mean much.");
    if (!has_run_a_task_) return unfinished("no violation, but no scenario ran a task.");
    if (skipped_ > 0 && !options_.scenarios.empty())
      return unfinished("no violation, but a scenario that was asked for was skipped.");

    out_ << "PASSED: no violation in " << counted(runs, "schedule") << " of " << counted(entries.size(), "scenario")
         << ", ";
    if (options_.pct_runs > 0) {
      out_ << "chosen at random (seed " << options_.seed << ")";
    } else {
      out_ << "with up to " << counted(static_cast<std::size_t>(options_.preemptions), "preemption");
    }
    std::vector<std::string> left_out;
    if (skipped_ > 0) left_out.push_back(counted(skipped_, "skipped scenario"));
    if (!census_.has_seen(Point::Kind::timed_park)) left_out.emplace_back("time-outs (no timed_park point came up)");
    if (!census_.has_seen(Point::Kind::spawn)) left_out.emplace_back("failed spawns (no spawn point came up)");
    out_ << (left_out.empty() ? "" : ", leaving out: ") << joined(left_out) << '\n';
    return ExitCode::passed;
  }

  ExitCode unfinished(const std::string& why) {
    out_ << "UNFINISHED: " << why << '\n';
    return ExitCode::unfinished;
  }

  static constexpr int shrinking_seconds = 60;
  static constexpr std::uint64_t shrinking_runs = 5000;

  const RaceOptions& options_;
  std::ostream& out_;
  Adapter adapter_;
  const Hello hello_;
  Census census_;
  int bound_ = 0;  // that the search has come to
  std::size_t skipped_ = 0;
  bool has_run_a_task_ = false;
};

}  // namespace

ExitCode search_races(const RaceOptions& options, std::ostream& out) {
  if (options.schedule && options.scenarios.size() != 1) throw BadInput("--schedule needs exactly one --scenario");
  std::vector<Scenario> scenarios;
  scenarios.reserve(options.scenarios.size());
  for (const std::string& argument : options.scenarios) scenarios.push_back(load_scenario(argument));
  return RaceSearch(options, out).run(scenarios.empty() ? builtin_scenarios() : scenarios);
}

}  // namespace tpe::audit
