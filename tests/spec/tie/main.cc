// Runs the audit's search, and follows every run through the proved systems. See docs/assurance/proofs.md.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <functional>
#include <iostream>
#include <map>
#include <stdexcept>

#include "src/engine/explore.h"
#include "src/scenario/builtin.h"
#include "src/scenario/runner.h"
#include "tests/spec/tie/programs.h"
#include "tests/spec/tie/witness.h"

namespace tpe::tie {
namespace {

using audit::Scenario;

// run_mutants.py knows these.
enum Status { passed = 0, left_the_proof = 1, unfinished = 3, internal_error = 4 };

constexpr std::string_view only_reads = "a try that only reads and goes round again also fits with no step at all";

// Steps that no scenario need take, each with the reason. Nothing ties them to the code.
const std::map<std::string_view, std::string_view> untied_steps{
    {"after_failed_drain: drops a task, for want of memory", "the simulator never runs out of memory"},
    {"tidy_after_drain: sees that ctl has changed", only_reads},
    {"tidy_after_drain: finds a task", only_reads},
};

// For steps that no built-in scenario takes with one preemption. Each has as many as it needs.
struct Extra {
  int preemptions;
  const char* scenario;
};

constexpr std::array extra_scenarios{
    Extra{1, R"({"version": 1, "name": "helper_deserts", "pool": {"core": 0, "maximum": 1}, "faults": {"deserters": 2},
                 "threads": [["execute A"]]})"},
    Extra{1, R"({"version": 1, "name": "deserters_and_a_synchronous_queue", "faults": {"deserters": 2},
                 "pool": {"core": 2, "maximum": 2, "queue": "synchronous"},
                 "threads": [["execute A"], ["prestart"]]})"},
    Extra{1, R"({"version": 1, "name": "own_task_gets_a_worker", "pool": {"core": 2, "maximum": 2},
                 "threads": [["execute P calls execute C", "drain"]]})"},
    Extra{2, "scout_vs_two_producers"},
    Extra{3, R"({"version": 1, "name": "helper_comes_as_a_drain_ends", "pool": {"core": 0, "maximum": 1},
                 "threads": [["execute A"], ["drain"]]})"},
    Extra{1, R"({"version": 1, "name": "threads_first_helper_deserts", "faults": {"deserters": 2},
                 "pool": {"core": 0, "maximum": 1, "growth": "threads_first"}, "threads": [["execute A"]]})"},
    Extra{1, R"({"version": 1, "name": "threads_first_shrinks", "setup": ["execute A blocks", "execute B blocks"],
                 "pool": {"core": 0, "maximum": 2, "queue": "bounded", "capacity": 2, "growth": "threads_first"},
                 "threads": [["execute C"], ["capacity 1", "resize 0 1"]]})"},
    Extra{1, R"({"version": 1, "name": "threads_first_is_full_and_shuts_down", "setup": ["execute A blocks"],
                 "pool": {"core": 0, "maximum": 1, "queue": "synchronous", "growth": "threads_first"},
                 "threads": [["execute B"], ["shutdown"]]})"},
};

constexpr int audits_preemptions = 2;

// Runs once on the simulator.
struct Program {
  std::string name;
  std::function<audit::RunResult(engine::Strategy&)> run;
};

Program program_of(const Scenario& scenario) {
  return {scenario.name,
          [scenario](engine::Strategy& strategy) { return audit::run_scenario(scenario, strategy, {}); }};
}

class Tie {
 public:
  // Returns false at the first run that leaves the proof.
  bool follow_search_of(const Program& program, int preemptions) {
    constexpr int most_stopped_runs = 100;  // each is leaked
    engine::Search search(preemptions);
    engine::Meter unlimited({});
    const int stopped_before = stopped_runs_;
    bool has_followed = true;
    engine::explore(search, unlimited, [&](engine::Strategy& strategy) {
      has_followed = follow_run(program, strategy);
      return has_followed && stopped_runs_ - stopped_before < most_stopped_runs;
    });
    for (Follower& follower : followers_) follower.forget();
    return has_followed;
  }

  // Returns whether each has its reason.
  bool report_steps_never_taken() {
    bool are_all_excused = true;
    for (const Follower& follower : followers_) {
      std::cout << follower.system().name << ": followed " << follower.sightings() << " accesses\n";
      for (const std::string_view step : follower.steps_never_taken()) {
        const auto excuse = untied_steps.find(step);
        are_all_excused &= excuse != untied_steps.end();
        std::cout << "  No run takes \"" << step << '"';
        if (excuse != untied_steps.end()) std::cout << ", since " << excuse->second;
        std::cout << ".\n";
      }
    }
    return are_all_excused;
  }

  [[nodiscard]] std::uint64_t runs() const { return runs_; }
  [[nodiscard]] int stopped_runs() const { return stopped_runs_; }

 private:
  bool follow_run(const Program& program, engine::Strategy& strategy) {
    for (Follower& follower : followers_) follower.begin_run();
    Witness witness(followers_[0], followers_[1], followers_[2], followers_[3]);
    const audit::RunResult run = program.run(strategy);
    if (!run.was_stopped() && witness.has_seen_too_much()) throw std::length_error("the tie follows under 127 calls");
    witness.finish();
    ++runs_;
    if (run.was_stopped()) ++stopped_runs_;
    if (!run.was_stopped() && !witness.has_seen_rest()) throw std::logic_error("the tie was told of no rest");
    for (Follower& follower : followers_) {
      if (follower.is_lost()) {
        std::cout << follower.explain() << "The schedule: " << engine::to_text(run.schedule) << '\n'
                  << "FAILED: a run of " << program.name << " leaves " << follower.system().name << ".py.\n";
        return false;
      }
      follower.end_run();
    }
    return true;
  }

  std::array<Follower, 4> followers_{Follower(pool_system()), Follower(wake_up_system()), Follower(growth_system()),
                                     Follower(saturation_system())};
  std::uint64_t runs_ = 0;
  int stopped_runs_ = 0;
};

std::vector<Scenario> scenarios_named(const std::vector<std::string>& arguments) {
  if (arguments.empty()) return audit::builtin_scenarios();
  std::vector<Scenario> scenarios;
  std::ranges::transform(arguments, std::back_inserter(scenarios), audit::load_scenario);
  return scenarios;
}

bool follow_extras(Tie& tie) {
  const auto follow = [&tie](const Extra& extra) {
    return tie.follow_search_of(program_of(audit::load_scenario(extra.scenario)), extra.preemptions);
  };
  const auto follow_expiry = [&tie](Growth growth, int preemptions) {
    const auto run = [growth](engine::Strategy& strategy) { return run_expiry_vs_shutdown(strategy, growth); };
    return tie.follow_search_of({"expiry_vs_shutdown", run}, preemptions);
  };
  return std::ranges::all_of(extra_scenarios, follow) && follow_expiry(Growth::queue_first, 2) &&
         follow_expiry(Growth::threads_first, 1) &&
         tie.follow_search_of({"sequel_vs_execute", run_sequel_vs_execute}, 1);
}

Status run(const std::vector<std::string>& arguments, int preemptions) {
  const std::vector<Scenario> scenarios = scenarios_named(arguments);
  Tie tie;
  for (const Scenario& scenario : scenarios) {
    if (!tie.follow_search_of(program_of(scenario), preemptions)) return left_the_proof;
  }
  const std::uint64_t runs = tie.runs();
  const bool must_take_every_step = arguments.empty() && preemptions > 0;
  if (must_take_every_step && !follow_extras(tie)) return left_the_proof;
  const bool are_steps_tied = tie.report_steps_never_taken();
  if (tie.stopped_runs() > 0) {
    std::cout << "UNFINISHED: the audit found a violation in " << tie.stopped_runs() << " runs, and stopped them.\n";
    return unfinished;
  }
  if (must_take_every_step && !are_steps_tied) {
    std::cout << "UNFINISHED: give each step above a scenario that takes it, or a reason in untied_steps.\n";
    return unfinished;
  }
  std::cout << "PASSED: all " << runs << " runs of " << scenarios.size() << " scenarios, with at most " << preemptions
            << " preemptions, are runs of the proved systems.\n";
  return passed;
}

}  // namespace
}  // namespace tpe::tie

int main(int argc, char** argv) try {
  std::vector<std::string> scenarios;
  int preemptions = tpe::tie::audits_preemptions;
  CLI::App app("Follows runs of the real code through the systems in spec/proof");
  app.add_option("scenario", scenarios, "A built-in name, a file or the JSON itself. Default: every built-in one");
  app.add_option("--preemptions", preemptions)->check(CLI::NonNegativeNumber)->capture_default_str();
  CLI11_PARSE(app, argc, argv);
  return tpe::tie::run(scenarios, preemptions);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return tpe::tie::internal_error;
}
