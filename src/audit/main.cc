// The audit's command line.
#include <CLI/CLI.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "src/audit/commands.h"
#include "src/formats/json_fwd.h"
#include "src/porting/conform.h"
#include "src/porting/trace.h"
#include "src/porting/vectors.h"

namespace tpe::audit {
namespace {

constexpr const char* scenario_help = R"(A scenario is a built-in name (see `scenarios`), a file, or the JSON itself:

  {"version": 1,
   "pool": {"core": 1, "maximum": 2, "queue": "bounded", "capacity": 1, "policy": "abort"},
   "faults": {"spawn_failures": 1, "spurious_wakes": 0},
   "setup": ["execute A blocks"],
   "threads": [["execute B", "release A"], ["shutdown"]]}

queue   unbounded, bounded, synchronous, prioritized, lifo, custom
policy  abort, caller_runs, discard, discard_oldest, block, block_timed
calls   execute TASK | submit TASK | get NAME | cancel NAME [interrupt] | remove NAME | release NAME
        invoke_all, invoke_any or collect [timed] TASK and TASK ...
        shutdown | shutdown_now | close [timed] | await_idle [timed] | await_termination [timed]
        resize CORE MAXIMUM | core_timeout on|off | prestart | purge
TASK    NAME [priority N] [blocks | throws | calls CALL]; one that blocks waits for `release` or an interrupt

"faults" and "setup" are optional. docs/audit.md has the rest.)";

const char* environment(const char* name) { return std::getenv(name); }  // NOLINT(concurrency-mt-unsafe)

class CommandLine {
 public:
  CommandLine() {
    app_.require_subcommand(0, 1);
    app_.footer("Exit status: 0 passed, 1 violated, 2 bad input, 3 unfinished.");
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

  static CLI::Option* add_count(CLI::App& app, const std::string& name, auto& value, const std::string& about,
                                int least = 0) {
    return app.add_option(name, value, about)
        ->check(CLI::Range(least, std::numeric_limits<int>::max()).description(""))
        ->capture_default_str();
  }

  void add_audit() {
    audit_options_ = {
        app_.add_option("--seed", audit_.seed, "Of everything generated")->capture_default_str(),
        add_count(app_, "--interleavings", audit_.interleavings, "Generated programs, each with a generated schedule"),
        add_count(app_, "--pct-programs", audit_.pct_programs, "Generated programs, each with 100 PCT schedules"),
        add_count(app_, "--preemptions", audit_.preemptions, "The bound for the search of the built-in scenarios"),
        app_.add_flag("--no-search", audit_.skip_search, "Leave out that search"),
        app_.add_flag("--json", audit_.json, "Print the report as JSON")};
  }

  void add_explore() {
    CLI::App& app = add_command("explore", "List a scenario's possible outcomes, or find a counterexample",
                                [this] { return run_explore(explore_); });
    app.footer(scenario_help);
    app.add_option("scenario", explore_.scenarios, "Default: every built-in one");
    CLI::Option* bound =
        add_count(app, "--preemptions", explore_.preemptions, "Try every schedule with at most this many");
    add_count(app, "--pct", explore_.pct_runs, "Try this many random schedules instead, for a large program", 1)
        ->excludes(bound);
    app.add_option("--seed", explore_.seed, "For --pct")->capture_default_str();
    app.add_option("--seconds", explore_.seconds, "Stop after this long, as unfinished")->check(CLI::PositiveNumber);
    add_count(app, "--shards", explore_.shards, "Split the scenarios this many ways", 1);
    add_count(app, "--shard", explore_.shard, "Take this part, counting from 0");
    app.add_flag_callback("--bazel-shard", [this] { take_shard_from_bazel(); }, "Take both from Bazel's test sharding");
    app.add_flag("--json", explore_.json, "Print the report as JSON");
  }

  // Only on request: a sharded test that calls the audit for a scenario of its own must get the whole of it.
  void take_shard_from_bazel() {
    if (const char* shards = environment("TEST_TOTAL_SHARDS")) explore_.shards = std::stoul(shards);
    if (const char* shard = environment("TEST_SHARD_INDEX")) explore_.shard = std::stoul(shard);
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

  void add_porting_kit() {
    CLI::App& app = add_command("conform", "Compare a port with the model, through its adapter: conform -- COMMAND...",
                                [this] { return conform(conform_, std::cout); });
    app.footer("docs/conformance.md describes the protocol.");
    app.add_option("command", conform_.command, "The adapter and its arguments")->required();
    add_count(app, "--sequences", conform_.sequences, "Generated sequences, after the vectors");
    app.add_option("--seed", conform_.seed, "Of those sequences")->capture_default_str();
    app.add_option("--vectors", conform_.vectors_file, "Default: spec/vectors.jsonl, as built in");
    app.add_option("--timeout", conform_.timeout_seconds, "Seconds to wait for each reply")
        ->check(CLI::Range(0.001, 86400.0))
        ->capture_default_str();

    add_command("check-trace", "Judge a port's event log against the model",
                [this] {
                  if (name_ == "-") return check_trace(std::cin, std::cout);
                  std::ifstream file(name_, std::ios::binary);
                  if (!file) throw BadInput("cannot open " + name_);
                  return check_trace(file, std::cout);
                })
        .add_option("file", name_, "In the format of docs/traces.md; - for standard input")
        ->required();

    add_command("vectors", "Print spec/vectors.jsonl afresh from the model", [] {
      std::cout << generate_vectors();
      return ExitCode::passed;
    });
  }

  CLI::App app_{
      "Checks tpe's sources against its model. With no command: generated interleavings, PCT, an exhaustive\n"
      "search of each built-in scenario, and a witness for each false claim.",
      "audit"};
  std::vector<CLI::Option*> audit_options_;
  AuditOptions audit_;
  ExploreOptions explore_;
  ReplayOptions replay_;
  ConformOptions conform_;
  std::string name_;
  std::function<ExitCode()> command_ = [this] { return run_audit(audit_); };
};

}  // namespace
}  // namespace tpe::audit

int main(int argc, char** argv) try {
  using tpe::audit::environment;
  std::ios::sync_with_stdio(false);
  // Under `bazel run`, the user's paths are relative to where they typed the command.
  if (const char* directory = environment("BUILD_WORKING_DIRECTORY")) std::filesystem::current_path(directory);
  return static_cast<int>(tpe::audit::CommandLine().run(argc, argv));
} catch (const std::exception& error) {
  std::cerr << "audit: " << error.what() << '\n';
  return static_cast<int>(tpe::audit::ExitCode::bad_input);
}
