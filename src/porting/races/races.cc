#include <map>
#include <set>

#include "src/engine/explore.h"
#include "src/judge/render.h"
#include "src/porting/adapter.h"
#include "src/porting/kit.h"
#include "src/porting/races/runner.h"
#include "src/scenario/builtin.h"

namespace tpe::audit {
namespace {

using engine::Ending;
using engine::Meter;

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
  const auto& [violation, concerned, hint] = *result.failure;
  return "VIOLATED " + text_of(violation) + "\nIt concerns " + concerned + "." + (hint.empty() ? "" : "\n") +
         std::string(hint);
}

bool has_failed(const PortRunner::Result& result) { return result.failure || result.adapter_failure; }

class Skips {
 public:
  void add(const Scenario& scenario, const CannotRun& reason) {
    labels_[reason.what()].push_back(label_of(scenario));
    const auto* lacks = dynamic_cast<const AdapterLacks*>(&reason);
    ++(lacks == nullptr ? for_the_protocol_ : for_the_adapter_);
    if (lacks != nullptr) lacks_.insert(lacks->lack);
  }

  [[nodiscard]] std::string by_name() const {
    std::string text;
    for (const auto& [reason, labels] : labels_) text += "  skipped for " + reason + ": " + joined(labels) + '\n';
    return text;
  }

  // Most built-in scenarios are skipped for every port, and their names would bury the verdict.
  [[nodiscard]] std::string in_brief() const {
    return line(for_the_protocol_, "that the protocol cannot express") +
           line(for_the_adapter_, "for what the adapter lacks: " + joined(lacks_));
  }

 private:
  static std::string line(std::size_t count, const std::string& why) {
    return count == 0 ? "" : "  skipped " + counted(count, "scenario") + " " + why + '\n';
  }

  std::map<std::string, std::vector<std::string>> labels_;  // by reason
  std::set<std::string> lacks_;
  std::size_t for_the_protocol_ = 0;
  std::size_t for_the_adapter_ = 0;
};

class RaceSearch {
 public:
  RaceSearch(const RaceOptions& options, std::ostream& out)
      : options_(options), out_(out), adapter_(options.command, options.timeout_seconds), hello_(greet(adapter_)) {}

  ExitCode run(const std::vector<Scenario>& scenarios) {
    if (!hello_.can_step)
      return unfinished(
          R"(the adapter's hello has no "stepping", so nothing was searched. docs/port/races.md says what to add.)");
    if (options_.schedule) return replay(scenarios.front());
    out_ << "Searching " << in_quotes(hello_.name) << " for races\n";
    std::vector<Entry> entries = translate(scenarios);
    if (entries.empty()) return unfinished("no scenario could be run.");
    Meter meter({.seconds = options_.seconds, .show_progress = show_progress});
    const Ending ending = options_.pct_runs > 0 ? sample_all(entries, meter) : search_all(entries, meter);
    if (ending == Ending::stopped) return report(latest_, meter.runs());
    if (ending == Ending::cut_off)
      return unfinished("the time ran out after " + counted(meter.runs(), "schedule") + ", with no violation.");
    return conclude(entries, meter.runs());
  }

 private:
  struct Entry {
    Program program;
    std::uint64_t cost = 0;  // the schedules that its latest search took
  };

  std::vector<Entry> translate(const std::vector<Scenario>& scenarios) {
    std::vector<Entry> entries;
    Skips skips;
    for (const Scenario& scenario : scenarios) {
      try {
        entries.push_back({Program(scenario, hello_)});
      } catch (const CannotRun& reason) {
        skips.add(scenario, reason);
        ++skipped_;
      }
    }
    out_ << (options_.scenarios.empty() ? skips.in_brief() : skips.by_name()) << std::flush;
    return entries;
  }

  // ---- Searching ----

  // Every scenario is searched to one bound before any to the next, and the cheapest first.
  Ending search_all(std::vector<Entry>& entries, Meter& meter) {
    return engine::deepen(options_.preemptions, [&](int bound) {
      bound_ = bound;
      std::ranges::sort(entries, {}, [](const Entry& e) { return std::tie(e.cost, e.program.scenario.name); });
      const std::uint64_t runs_before = meter.runs();
      for (Entry& entry : entries) {
        const std::uint64_t before = meter.runs();
        if (const Ending ending = explore(entry.program, engine::Search(bound), meter); ending != Ending::finished)
          return ending;
        entry.cost = meter.runs() - before;
      }
      out_ << "  up to " << counted(static_cast<std::size_t>(bound), "preemption") << ": " << meter.runs() - runs_before
           << " schedules\n"
           << std::flush;
      return Ending::finished;
    });
  }

  Ending sample_all(const std::vector<Entry>& entries, Meter& meter) {
    bound_ = 2;  // for the shrinking
    for (const auto& [program, cost] : entries) {
      const engine::Sample sample(options_.seed, options_.pct_runs, expected_decisions(program.scenario));
      if (const Ending ending = explore(program, sample, meter); ending != Ending::finished) return ending;
    }
    return Ending::finished;
  }

  // It stops at a failure, which is then in latest_.
  Ending explore(const Program& program, auto strategy, Meter& meter) {
    PortRunner runner(adapter_, program, census_);
    latest_.scenario = program.scenario;
    return engine::explore(strategy, meter, [&](engine::Strategy& chooser) {
      latest_.result = runner.run(chooser);
      has_run_a_task_ |= latest_.result.has_run_a_task;
      return !has_failed(latest_.result);
    });
  }

  // ---- Shrinking ----

  struct Spent {};

  FailedRun shrink(FailedRun failed) {
    Meter meter({shrinking_seconds, shrinking_runs});
    try {
      if (options_.pct_runs > 0) adopt(Scenario(failed.scenario), failed, meter);
      engine::shrink([&] { return smaller_than(failed.scenario); },
                     [&](const Scenario& candidate) { return adopt(candidate, failed, meter); });
    } catch (const Spent&) {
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
    int preemptions = 0;
    const Ending ending = engine::deepen(bound_, [&](int bound) {
      preemptions = bound;
      return explore(program, engine::Search(bound), meter);
    });
    if (ending == Ending::cut_off) throw Spent();
    if (ending == Ending::finished) return false;
    if (latest_.result.adapter_failure) throw AdapterFailure(*latest_.result.adapter_failure);
    if (latest_.result.failure->violation.property != failed.result.failure->violation.property) return false;
    failed = latest_;
    bound_ = preemptions;
    return true;
  } catch (const CannotRun&) {
    return false;
  }

  // ---- Reporting ----

  ExitCode replay(const Scenario& scenario) try {
    const engine::Schedule schedule = engine::parse_schedule(options_.schedule.value_or(""));
    const Program program(scenario, hello_);
    engine::Replay strategy(schedule);
    const auto points = options_.shows_points ? PortRunner::Points::shown : PortRunner::Points::hidden;
    const FailedRun run{scenario, PortRunner(adapter_, program, census_, 0).run(strategy, points)};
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
         << shell_argument_for(run.scenario) << " --schedule=" << engine::to_text(run.result.schedule) << " --";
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
  FailedRun latest_;
  int bound_ = 0;  // that the search has come to
  std::size_t skipped_ = 0;
  bool has_run_a_task_ = false;
};

// The built-in scenarios fail a start past core only with options that the protocol cannot express.
constexpr std::string_view spawn_fails_past_core = R"({
  "version": 1, "name": "spawn_fails_past_core",
  "pool": {"core": 1, "maximum": 2, "queue": "bounded", "capacity": 1},
  "faults": {"spawn_failures": 1},
  "setup": ["execute A blocks", "execute B"],
  "threads": [["execute C"], ["execute D"]]})";

std::vector<Scenario> scenarios_for(const std::vector<std::string>& arguments) {
  std::vector<Scenario> known = builtin_scenarios();
  known.push_back(parse_scenario(spawn_fails_past_core));
  if (arguments.empty()) return known;
  std::vector<Scenario> chosen;
  for (const std::string& argument : arguments) {
    const auto found = std::ranges::find(known, argument, &Scenario::name);
    chosen.push_back(found == known.end() ? load_scenario(argument) : *found);
  }
  return chosen;
}

}  // namespace

ExitCode search_races(const RaceOptions& options, std::ostream& out) {
  if (options.schedule && options.scenarios.size() != 1) throw BadInput("--schedule needs exactly one --scenario");
  const std::vector<Scenario> scenarios = scenarios_for(options.scenarios);
  return RaceSearch(options, out).run(scenarios);
}

}  // namespace tpe::audit
