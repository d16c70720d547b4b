#include "src/audit/commands.h"

#include <iomanip>
#include <iostream>

#include "src/audit/interleavings.h"
#include "src/formats/json.h"
#include "src/judge/render.h"
#include "src/porting/trace.h"
#include "src/scenario/builtin.h"

namespace tpe::audit {
namespace {

void add_generated(Report& report, const AuditOptions& options) {
  std::cerr << "Generating " << options.interleavings << " programs and schedules\n";
  Report::Method& method = report.methods.emplace_back(Report::Method{"generated"});
  const Interleavings result = check_interleavings(options.seed, options.interleavings, method.tally);
  method.runs = static_cast<std::uint64_t>(result.checked);
  report.counterexample = result.counterexample;
}

void add_pct(Report& report, const AuditOptions& options) {
  constexpr std::uint64_t runs_per_program = 100;
  std::cerr << "Running " << options.pct_programs << " generated programs under PCT\n";
  Report::Method& method = report.methods.emplace_back(Report::Method{"pct"});
  std::mt19937_64 seeds(options.seed);
  for (int i = 0; i < options.pct_programs && !report.counterexample; ++i) {
    const Scenario program = generate_scenario(seeds());
    const Exploration found = sample(program, seeds(), runs_per_program, {.tally = &method.tally}, {});
    method.runs += found.schedules;
    if (found.counterexample) report.counterexample = shrink_by_search(*found.counterexample);
  }
}

void add_scenarios(Report& report, const std::vector<Scenario>& scenarios, const ExploreOptions& options) {
  const bool is_pct = options.pct_runs > 0;
  Report::Method& method = report.methods.emplace_back(Report::Method{is_pct ? "pct" : "search"});
  const Watch watch{.tally = &method.tally};
  Budget budget{.seconds = options.seconds, .show_progress = show_progress};
  for (std::size_t i = options.shard; i < scenarios.size() && !report.counterexample; i += options.shards) {
    const Exploration found = is_pct ? sample(scenarios[i], options.seed, options.pct_runs, watch, budget)
                                     : search(scenarios[i], options.preemptions, watch, budget);
    budget.seconds -= found.seconds;
    method.runs += found.schedules;
    report.counterexample = found.counterexample;
    report.scenarios.push_back({scenarios[i], is_pct ? std::nullopt : std::optional(options.preemptions), found});
  }
}

Report::Witness find_witness(const Claim& claim) {
  return {&claim, search(load_scenario(std::string(claim.scenario)), 2, {.claim = &claim}, {}).counterexample};
}

const Claim& claim_named(const std::string& name) {
  std::vector<std::string_view> known;
  std::ranges::transform(false_claims, std::back_inserter(known), &Claim::name);
  return false_claims[index_of(name, known, "a claim")];
}

ExitCode finish(const Report& report, bool json, Detail detail) {
  json ? print_json(std::cout, report) : print_text(std::cout, report, detail);
  return report.exit_code();
}

engine::Schedule schedule_for(const ReplayOptions& options, const Scenario& scenario) {
  if (options.pct_seed != 0) {
    engine::Pct strategy(options.pct_seed, expected_decisions(scenario));
    return run_scenario(scenario, strategy, {}).schedule;
  }
  try {
    return engine::parse_schedule(options.schedule);
  } catch (const std::invalid_argument& error) {
    throw BadInput(error.what());
  }
}

}  // namespace

ExitCode run_audit(const AuditOptions& options) {
  Report report{.seed = options.seed, .is_whole_audit = true};
  std::optional<Compositions> compositions;
  if (options.compositions > 0) compositions.emplace(options.seed, options.compositions);
  add_generated(report, options);
  if (!report.counterexample) add_pct(report, options);
  if (!report.counterexample && !options.skip_search) {
    std::cerr << "Searching " << builtin_scenarios().size() << " scenarios\n";
    ExploreOptions all;
    all.preemptions = options.preemptions;
    add_scenarios(report, builtin_scenarios(), all);
  }
  for (const Claim& claim : false_claims) {
    if (report.counterexample) break;
    const auto& run = report.witnesses.emplace_back(find_witness(claim)).run;
    if (run && run->violation) report.counterexample = run;
  }
  if (!report.has_violation() && options.sequences > 0) {
    std::cerr << "Comparing " << options.sequences << " generated sequences at rest\n";
    report.at_rest = compare_at_rest(options.seed, options.sequences);
  }
  if (!report.has_violation() && compositions) {
    std::cerr << "Running " << options.compositions << " generated programs of futures, timers and coroutines\n";
    report.compositions = compositions->await_result();
  }
  return finish(report, options.json, Detail::summary);
}

ExitCode run_explore(const ExploreOptions& options) {
  if (options.shard >= options.shards) throw BadInput("--shard must be below --shards");
  std::vector<Scenario> scenarios;
  scenarios.reserve(options.scenarios.size());
  for (const std::string& argument : options.scenarios) scenarios.push_back(load_scenario(argument));
  Report report{options.seed};
  add_scenarios(report, scenarios.empty() ? builtin_scenarios() : scenarios, options);
  return finish(report, options.json, Detail::outcomes);
}

ExitCode run_replay(const ReplayOptions& options) {
  const Claim* claim = options.claim.empty() ? nullptr : &claim_named(options.claim);
  const Scenario scenario = load_scenario(options.scenario);
  const engine::Schedule schedule = schedule_for(options, scenario);
  engine::Replay strategy(schedule);
  const RunResult result = run_scenario(scenario, strategy, {.claim = claim, .record = true});
  if (result.schedule != schedule) {
    throw BadInput("the schedule does not fit this run: a schedule belongs to one scenario and one version of src/");
  }
  if (options.format == "mermaid") {
    std::cout << as_mermaid(result.history, verdict_line(result, claim));
  } else if (options.format == "trace") {
    print_trace(std::cout, scenario.config, result.history, !result.was_stopped());
  } else {
    print_run(std::cout, {scenario, schedule, result.violation}, claim);
  }
  return result.violation ? ExitCode::violated : ExitCode::passed;
}

ExitCode show_witnesses(const std::string& name) {
  if (name.empty()) {
    for (const Claim& claim : false_claims) {
      std::cout << std::left << std::setw(35) << claim.name << claim.statement << '\n';
    }
    return ExitCode::passed;
  }
  const auto [claim, run] = find_witness(claim_named(name));
  if (!run) {
    std::cout << "The search found no run that breaks it.\n";
    return ExitCode::unfinished;
  }
  print_run(std::cout, *run, claim);
  return run->violation ? ExitCode::violated : ExitCode::passed;
}

ExitCode show_scenarios(const std::string& name) {
  if (!name.empty()) {
    std::cout << to_indented_lines(to_json(load_scenario(name))) << '\n';
    return ExitCode::passed;
  }
  for (const Scenario& scenario : builtin_scenarios()) {
    std::cout << padded(scenario.name + " ", 30) << scenario.about << '\n';
  }
  return ExitCode::passed;
}

}  // namespace tpe::audit
