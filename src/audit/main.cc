// The audit's command line.
#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "src/audit/commands.h"
#include "src/formats/json_fwd.h"
#include "src/formats/text.h"
#include "src/porting/kit.h"
#include "src/porting/vectors.h"

namespace tpe::audit {
namespace {

constexpr const char* scenario_help = R"(A scenario is a built-in name (see `scenarios`), a file, or the JSON itself:

  {"version": 1,
   "pool": {"core": 1, "maximum": 2, "queue": "bounded", "capacity": 1, "policy": "abort"},
   "faults": {"spawn_failures": 1, "spurious_wakes": 0},
   "setup": ["execute A blocks"],
   "threads": [["execute B", "release A"], ["shutdown"]]}

queue   unbounded, bounded, synchronous, prioritized, lifo, custom, stealing
policy  abort, caller_runs, discard, discard_oldest, block, block_timed
calls   execute TASK | submit TASK | get NAME | cancel NAME [interrupt] | remove NAME | release NAME
        invoke_all, invoke_any or collect [timed] TASK and TASK ...
        shutdown | shutdown_now | drain | close [timed] | await_idle [timed] | await_termination [timed]
        resize CORE MAXIMUM | capacity N | core_timeout on|off | prestart | purge
TASK    NAME [priority N] [blocks | holds | lingers | throws | calls CALL then CALL ...]
        one that blocks waits for `release` or an interrupt

"faults" and "setup" are optional. "never": ["dropped"] fails on a fate, and "allow": ["deadlock"] accepts a hang.
docs/assurance/audit.md has the rest.)";

const char* environment(const char* name) { return std::getenv(name); }  // NOLINT(concurrency-mt-unsafe)

// Decimal, or hexadecimal after 0x.
std::optional<std::uint64_t> whole_number_in(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const bool is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (is_hexadecimal) text.remove_prefix(2);
  return number_in<std::uint64_t>(text, is_hexadecimal ? 16 : 10);
}

// By itself CLI11 reads 010 as 8, and lets a negative or huge number wrap round or saturate.
CLI::Option* add_whole_number(CLI::App& app, const std::string& name, auto& value, const std::string& about,
                              std::uint64_t least, std::uint64_t most) {
  const auto to_decimal = [=](const std::string& text) {
    const std::optional<std::uint64_t> number = whole_number_in(text);
    if (number && least <= *number && *number <= most) return std::to_string(*number);
    throw CLI::ValidationError("must be a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  };
  return app.add_option(name, value, about)->transform(to_decimal)->capture_default_str();
}

CLI::Option* add_count(CLI::App& app, const std::string& name, auto& value, const std::string& about,
                       std::uint64_t least = 0) {
  return add_whole_number(app, name, value, about, least, std::numeric_limits<int>::max());
}

CLI::Option* add_seed(CLI::App& app, std::uint64_t& value, const std::string& about) {
  return add_whole_number(app, "--seed", value, about, 0, std::numeric_limits<std::uint64_t>::max());
}

// CLI11's own ranges let NaN through.
CLI::Option* add_seconds(CLI::App& app, const std::string& name, double& value, const std::string& about) {
  return app.add_option(name, value, about)->check([](const std::string& text) {
    const double seconds = std::strtod(text.c_str(), nullptr);
    return std::isfinite(seconds) && seconds > 0 ? "" : "must be a number of seconds above 0";
  });
}

// CLI11 splits a word such as [a,b] if an option takes extra words, but not if it is still waiting for its own.
CLI::Option* add_words(CLI::App& app, const std::string& name, std::vector<std::string>& words,
                       const std::string& about) {
  constexpr int any_number = 1 << 29;
  return app.add_option(name, words, about)->expected(any_number, any_number)->allow_extra_args(false)->take_all();
}

class CommandLine {
 public:
  CommandLine() {
    app_.require_subcommand(0, 1);
    app_.footer("Exit status: 0 passed, 1 violated, 2 bad input, 3 unfinished, 4 an error inside the audit.");
    add_audit();
    add_explore();
    add_replay();
    add_listings();
    add_porting_kit();
  }

  ExitCode run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? ExitCode::passed : ExitCode::bad_input;
    }
    return command_();
  }

 private:
  // The audit's own options would be ignored before a command, so they are refused there.
  CLI::App& add_command(const std::string& name, const std::string& about, std::function<ExitCode()> command) {
    CLI::App& added = *app_.add_subcommand(name, about);
    for (CLI::Option* option : audit_options_) added.excludes(option);
    return *added.callback([this, command = std::move(command)] { command_ = command; });
  }

  void add_audit() {
    audit_options_ = {
        add_seed(app_, audit_.seed, "Of everything generated"),
        add_count(app_, "--interleavings", audit_.interleavings, "Generated programs, each with a generated schedule"),
        add_count(app_, "--pct-programs", audit_.pct_programs, "Generated programs, each with 100 PCT schedules"),
        add_count(app_, "--sequences", audit_.sequences, "Generated sequences of commands, compared at rest"),
        add_count(app_, "--compositions", audit_.compositions, "Generated programs of futures, timers and coroutines"),
        add_count(app_, "--preemptions", audit_.preemptions, "The bound for the search of the built-in scenarios"),
        app_.add_flag("--no-search", audit_.skip_search, "Leave out that search"),
        app_.add_flag("--json", audit_.json, "Print the report as JSON")};
  }

  void add_explore() {
    CLI::App& app = add_command("explore", "List a scenario's possible outcomes, or find a counterexample",
                                [this] { return run_explore(explore_); });
    app.footer(scenario_help);
    add_words(app, "scenario", explore_.scenarios, "Default: every built-in one");
    CLI::Option* bound =
        add_count(app, "--preemptions", explore_.preemptions, "Try every schedule with at most this many");
    add_count(app, "--pct", explore_.pct_runs, "Try this many random schedules instead, for a large program", 1)
        ->excludes(bound);
    add_seed(app, explore_.seed, "For --pct");
    add_seconds(app, "--seconds", explore_.seconds, "Stop after this long, as unfinished");
    add_count(app, "--shards", explore_.shards, "Split the scenarios this many ways", 1);
    add_count(app, "--shard", explore_.shard, "Take this part, counting from 0");
    app.add_flag_callback("--bazel-shard", [this] { take_shard_from_bazel(); }, "Take both from Bazel's test sharding");
    app.add_flag("--json", explore_.json, "Print the report as JSON");
  }

  // Only on request: a sharded test that calls the audit for a scenario of its own must get the whole of it.
  void take_shard_from_bazel() {
    const auto take = [](const std::string& variable, std::size_t& value) {
      const char* text = environment(variable.c_str());
      if (text == nullptr) return;
      const std::optional<std::uint64_t> number = whole_number_in(text);
      if (!number) throw BadInput(variable + " must be a whole number");
      value = *number;
    };
    take("TEST_TOTAL_SHARDS", explore_.shards);
    take("TEST_SHARD_INDEX", explore_.shard);
    if (const char* file = environment("TEST_SHARD_STATUS_FILE")) std::ofstream(file).flush();
  }

  void add_replay() {
    CLI::App& app = add_command("replay", "Show one run of a scenario", [this] { return run_replay(replay_); });
    app.footer(scenario_help);
    app.add_option("scenario", replay_.scenario)->required();
    CLI::Option* schedule = app.add_option("--schedule", replay_.schedule, "As a counterexample prints it");
    add_count(app, "--pct-seed", replay_.pct_seed, "Take a random schedule instead", 1)->excludes(schedule);
    app.add_option("--format", replay_.format, "Thread lanes, a Mermaid diagram, or a trace for check-trace")
        ->check(CLI::IsMember({"lanes", "mermaid", "trace"}))
        ->capture_default_str();
    app.add_option("--claim", replay_.claim, "Stop where this false claim breaks");
  }

  void add_listings() {
    add_command("scenarios", "List the built-in scenarios, or print one as a file to start from", [this] {
      return show_scenarios(name_);
    }).add_option("name", name_);
    add_command("witness", "List the claims that sound right and are false, or show a run that breaks one", [this] {
      return show_witnesses(name_);
    }).add_option("claim", name_);
  }

  void add_conform() {
    CLI::App& app = add_command("conform", "Compare a port with the model, through its adapter: conform -- COMMAND...",
                                [this] { return run_conform(); });
    app.footer("docs/port/conformance.md describes the protocol, and docs/port/races.md the search for races.");
    add_words(app, "command", conform_.command, "The adapter and its arguments")->required();
    add_seed(app, conform_.seed, "Of the generated sequences, or of --pct");
    add_seconds(app, "--timeout", conform_.timeout_seconds, "Seconds to wait for each reply")
        ->check(CLI::Range(0.001, 86400.0).description(""))
        ->capture_default_str();
    CLI::Option* races = app.add_flag("--races", wants_races_, "Search the port's interleavings instead");
    for (CLI::Option* option :
         {add_count(app, "--sequences", conform_.sequences, "Generated sequences, after the vectors"),
          app.add_option("--vectors", conform_.vectors_file, "Default: spec/vectors.jsonl, as built in"),
          app.add_flag("--keep-going", conform_.keep_going, "List every distinct difference, not only the first"),
          app.add_option("--accept", conform_.accepted_file, "A file that names the differences to accept")}) {
      option->excludes(races);
    }
    add_race_options(app, races);
  }

  void add_race_options(CLI::App& app, CLI::Option* races) {
    CLI::Option* scenario =
        app.add_option("--scenario", races_.scenarios, "May be repeated. Default: every built-in one")
            ->allow_extra_args(false);
    CLI::Option* bound =
        add_count(app, "--preemptions", races_.preemptions, "Try every schedule with at most this many");
    CLI::Option* pct =
        add_count(app, "--pct", races_.pct_runs, "Try this many random schedules of each instead", 1)->excludes(bound);
    CLI::Option* seconds = add_seconds(app, "--seconds", races_.seconds, "Stop after this long, as unfinished");
    CLI::Option* schedule = app.add_option("--schedule", races_.schedule, "Replay one run, as a failure prints it")
                                ->needs(scenario)
                                ->excludes(bound, pct, seconds);
    CLI::Option* points =
        app.add_flag("--points", races_.shows_points, "Show every point in that run")->needs(schedule);
    for (CLI::Option* option : {scenario, bound, pct, seconds, schedule, points}) option->needs(races)->group("Races");
  }

  ExitCode run_conform() {
    if (!wants_races_) return conform(conform_, std::cout);
    races_.command = conform_.command;
    races_.seed = conform_.seed;
    races_.timeout_seconds = conform_.timeout_seconds;
    return search_races(races_, std::cout);
  }

  void add_porting_kit() {
    add_conform();
    CLI::App& traces = add_command("check-trace", "Judge a port's event logs against the model",
                                   [this] { return check_traces(files_, std::cout); });
    add_words(traces, "file", files_, "In the format of docs/port/traces.md; - for standard input")->required();

    add_command("vectors", "Print spec/vectors.jsonl afresh from the model", [] {
      std::cout << generate_vectors();
      return ExitCode::passed;
    });
  }

  CLI::App app_{
      "Checks tpe's sources against its model. With no command: generated interleavings, PCT, an exhaustive\n"
      "search of each built-in scenario, a witness for each false claim, the comparison at rest, and\n"
      "generated programs of futures.",
      "audit"};
  std::vector<CLI::Option*> audit_options_;
  AuditOptions audit_;
  ExploreOptions explore_;
  ReplayOptions replay_;
  ConformOptions conform_;
  RaceOptions races_;
  bool wants_races_ = false;
  std::string name_;
  std::vector<std::string> files_;
  std::function<ExitCode()> command_ = [this] { return run_audit(audit_); };
};

ExitCode run(int argc, char** argv) try {
  std::ios::sync_with_stdio(false);
  // Under `bazel run`, the user's paths are relative to where they typed the command.
  if (const char* directory = environment("BUILD_WORKING_DIRECTORY")) std::filesystem::current_path(directory);
  const ExitCode result = CommandLine().run(argc, argv);
  if (!std::cout.flush()) throw std::runtime_error("the output could not be written");
  return result;
} catch (const BadInput& error) {
  std::cerr << "audit: " << error.what() << '\n';
  return ExitCode::bad_input;
} catch (const std::exception& error) {
  std::cerr << "audit: internal error, which says nothing of the pool or the input: " << error.what() << '\n';
  return ExitCode::internal_error;
}

}  // namespace
}  // namespace tpe::audit

int main(int argc, char** argv) { return static_cast<int>(tpe::audit::run(argc, argv)); }
