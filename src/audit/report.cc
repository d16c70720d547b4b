#include "src/audit/report.h"

#include <algorithm>
#include <cstdlib>
#include <iomanip>

#include "src/formats/json.h"
#include "src/judge/render.h"
#include "src/scenario/builtin.h"

namespace tpe::audit {
namespace {

constexpr auto outside_the_checks = names(
    "the real platform layer, stop tokens and Asio itself: searched by tpe::check or tested, in the tests",
    "failures of allocation or of user callbacks: tested on real threads only",
    "memory orders weaker than sequential consistency (only inside the platform's locks), and races on plain data",
    "programs and schedules beyond the bounds above (--preemptions=2 searches deeper, in a few minutes)",
    "other schedules of a scenario's setup and clean-up",
    "a collision of two 128-bit fingerprints, which would hide a state from the search");

constexpr auto result_names = names("passed", "violated", "bad_input", "unfinished");

std::string replay_command(const Counterexample& run, const Claim* claim) {
  const char* mutant = std::getenv("TPE_MUTANT");  // NOLINT(concurrency-mt-unsafe)
  return "./bazelw run " + (mutant == nullptr ? "//:audit" : "//tests/mutants:" + std::string(mutant)) + " -- replay " +
         shell_argument_for(run.scenario) + " --schedule=" + engine::to_text(run.schedule) +
         (claim == nullptr ? "" : " --claim=" + std::string(claim->name));
}

RunResult rerun(const Counterexample& run, const Claim* claim) {
  engine::Replay strategy(run.schedule);
  return run_scenario(run.scenario, strategy, {.claim = claim, .record = true});
}

// A name from a user's file may hold anything.
std::string label_of(const Scenario& scenario) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  if (scenario.name.empty()) return "(unnamed)";
  return std::ranges::all_of(scenario.name, is_plain) ? scenario.name : in_quotes(scenario.name);
}

const char* status_of(const Report::Explored& explored) {
  if (explored.exploration.counterexample) return "VIOLATED";
  if (!explored.exploration.finished) return "CUT OFF";
  return explored.preemptions ? "exhausted" : "sampled";
}

void print_properties(std::ostream& out, const Report& report) {
  out << std::left << std::setw(32) << "Times each property was tested" << std::right;
  for (const auto& method : report.methods) out << std::setw(13) << method.name;
  out << '\n';
  for (std::size_t i = 0; i < model::property_names.size(); ++i) {
    out << "  " << std::left << std::setw(30) << model::property_names.at(i) << std::right;
    for (const auto& method : report.methods) out << std::setw(13) << method.tally.properties.at(i);
    out << '\n';
  }
  out << "  " << std::left << std::setw(30) << "(runs)" << std::right;
  for (const auto& method : report.methods) out << std::setw(13) << method.runs;
  out << "\n\n";
}

void print_side_check(std::ostream& out, const char* heading, const std::optional<SideCheck>& check) {
  if (!check) return;
  out << heading << '\n';
  for (const auto& [property, runs] : check->tested) {
    out << "  " << std::left << std::setw(30) << property << std::right << std::setw(13) << runs << '\n';
  }
  out << '\n' << check->account;
}

void print_scenarios(std::ostream& out, const Report& report, Detail detail) {
  out << "Scenario                        preemptions   schedules  outcomes  seconds\n";
  for (const Report::Explored& explored : report.scenarios) {
    const Exploration& found = explored.exploration;
    out << "  " << padded(label_of(explored.scenario), 30) << std::right << std::setw(11)
        << (explored.preemptions ? "<= " + std::to_string(*explored.preemptions) : "PCT") << std::setw(12)
        << found.schedules << std::setw(10) << found.outcomes.size() << std::setw(9) << std::fixed
        << std::setprecision(1) << found.seconds << "  " << status_of(explored) << '\n';
    if (detail == Detail::summary) continue;
    for (const auto& [outcome, schedule] : found.outcomes) {
      out << "      " << outcome << "  (--schedule=" << engine::to_text(schedule) << ")\n";
    }
  }
  if (detail == Detail::outcomes) out << "To see the run behind an outcome: replay SCENARIO --schedule=...\n";
  out << '\n';
}

void print_witnesses(std::ostream& out, const Report& report) {
  out << "False claims (`witness NAME` shows the run)\n";
  for (const auto& [claim, run] : report.witnesses) {
    out << "  " << std::left << std::setw(35) << claim->name << (run ? "broken in " : "NOT BROKEN in ")
        << claim->scenario << '\n';
  }
  out << '\n';
}

Json to_json(const Counterexample& run, const Claim* claim) {
  Json json;
  if (run.violation) json = {{"property", model::name_of(run.violation->property)}, {"rule", run.violation->rule}};
  json["scenario"] = to_json(run.scenario);
  json["schedule"] = engine::to_text(run.schedule);
  json["replay"] = replay_command(run, claim);
  return json;
}

Json outcome_as_data(const Scenario& scenario, const engine::Schedule& schedule) {
  const Counterexample run{scenario, schedule, std::nullopt};
  const Outcome outcome = rerun(run, nullptr).details;
  Json json{{"text", outcome.text()},
            {"state", model::name_of(outcome.state)},
            {"count", outcome.count},
            {"fates", Json::object()},
            {"waiting", Json::array()},
            {"schedule", engine::to_text(schedule)},
            {"replay", replay_command(run, nullptr)}};
  for (const auto& [name, fate] : outcome.tasks) json["fates"][name] = name_in(fate_names, fate);
  for (const auto& [name, call, thread] : outcome.waiters) json["waiting"].push_back({{"who", name}, {"call", call}});
  return json;
}

Json to_json(const Report::Explored& explored) {
  const auto& [scenario, preemptions, found] = explored;
  Json json{{"name", scenario.name},           {"preemptions", preemptions ? Json(*preemptions) : Json()},
            {"schedules", found.schedules},    {"finished", found.finished},
            {"seconds", found.seconds},        {"outcomes", Json::array()},
            {"outcome_details", Json::array()}};
  for (const auto& [text, schedule] : found.outcomes) {
    json["outcomes"].push_back(text);
    json["outcome_details"].push_back(outcome_as_data(scenario, schedule));
  }
  return json;
}

Json to_json(const std::optional<SideCheck>& check) {
  if (!check) return {};
  Json json{{"result", name_in(result_names, check->result)}, {"account", check->account}};
  for (const auto& [what, count] : check->tested) json["tested"][what] = count;
  return json;
}

void print_untested(std::ostream& out, const Report& report) {
  const std::vector<model::Property> untested = report.untested_properties();
  if (untested.empty()) return;
  out << "Not tested by these runs:";
  for (const model::Property property : untested) out << ' ' << model::name_of(property);
  out << '\n';
}

}  // namespace

std::vector<model::Property> Report::untested_properties() const {
  std::vector<model::Property> untested;
  for (std::size_t i = 0; i < model::property_names.size(); ++i) {
    const auto has_tested = [i](const Method& method) { return method.tally.properties.at(i) > 0; };
    if (std::ranges::none_of(methods, has_tested)) untested.push_back(static_cast<model::Property>(i));
  }
  return untested;
}

std::string Report::shortfall() const {
  using model::Property;
  const auto is_cut_off = [](const Explored& explored) { return !explored.exploration.finished; };
  const auto makes_no_call = [](const Explored& explored) { return all_ops(explored.scenario).empty(); };
  const auto is_about_the_pool = [](Property p) {
    return p != Property::no_deadlock && p != Property::fates_are_allowed;
  };
  if (std::ranges::any_of(scenarios, is_cut_off)) return "A search was cut off";
  if (std::ranges::none_of(methods, [](const Method& method) { return method.runs > 0; })) return "Nothing was run";
  if (at_rest && at_rest->result != ExitCode::passed) return "The comparison at rest has no verdict";
  if (compositions && compositions->result != ExitCode::passed) return "The programs of futures have no verdict";
  if (std::ranges::any_of(scenarios, makes_no_call)) return "A scenario makes no call";
  if (std::ranges::any_of(witnesses, [](const Witness& w) { return !w.run; })) return "A false claim has no witness";
  if (is_whole_audit && std::ranges::any_of(untested_properties(), is_about_the_pool))
    return "A property was never tested";
  return "";
}

bool Report::has_violation() const {
  const auto has_failed = [](const std::optional<SideCheck>& check) {
    return check && check->result == ExitCode::violated;
  };
  return counterexample || has_failed(at_rest) || has_failed(compositions);
}

ExitCode Report::exit_code() const {
  if (has_violation()) return ExitCode::violated;
  return shortfall().empty() ? ExitCode::passed : ExitCode::unfinished;
}

std::string verdict_line(const RunResult& result, const Claim* claim) {
  if (result.violation) return "VIOLATED " + text_of(*result.violation);
  if (result.has_broken_claim) return "False here: " + std::string(claim->statement);
  return "No violation. Before the clean-up: " + result.outcome;
}

void print_run(std::ostream& out, const Counterexample& run, const Claim* claim) {
  const RunResult result = rerun(run, claim);
  out << "Program\n"
      << to_text(run.scenario) << "\nInterleaving\n"
      << as_lanes(result.history) << '\n'
      << verdict_line(result, claim) << "\nReplay: " << replay_command(run, claim) << '\n';
}

void print_text(std::ostream& out, const Report& report, Detail detail) {
  if (detail == Detail::summary) print_properties(out, report);
  if (!report.scenarios.empty()) print_scenarios(out, report, detail);
  if (!report.witnesses.empty()) print_witnesses(out, report);
  if (report.counterexample) return print_run(out, *report.counterexample);
  print_side_check(out, "The comparison at rest, of every figure after every command", report.at_rest);
  print_side_check(out, "Futures, timers and coroutines: generated runs that tested each property",
                   report.compositions);
  if (report.has_violation()) return;

  if (detail == Detail::summary) {
    out << "Outside these checks\n";
    for (const std::string_view limit : outside_the_checks) out << "  - " << limit << '\n';
    if (!report.at_rest) out << "  - the comparison at rest, which was left out\n";
    if (!report.compositions) out << "  - futures, timers and coroutines, whose programs were left out\n";
    out << '\n';
  }
  std::uint64_t runs = 0;
  for (const auto& method : report.methods) runs += method.runs;
  print_untested(out, report);
  const std::string shortfall = report.shortfall();
  out << (shortfall.empty() ? "PASSED: no violation in "
                            : "UNFINISHED, so not a pass. " + shortfall + ". No violation in ")
      << runs << " runs (seed " << report.seed << ").\n";
}

void print_json(std::ostream& out, const Report& report) {
  Json json{{"version", 1}, {"result", name_in(result_names, report.exit_code())}, {"seed", report.seed}};
  for (const auto& [name, runs, tally] : report.methods) {
    json["runs"][name] = runs;
    for (std::size_t i = 0; i < tally.properties.size(); ++i) {
      json["properties"][std::string(model::property_names.at(i))][name] = tally.properties.at(i);
    }
    for (std::size_t i = 0; i < tally.events.size(); ++i)
      json["events"][name_in(model::kind_names, i)][name] = tally.events.at(i);
  }
  json["scenarios"] = Json::array();
  for (const Report::Explored& explored : report.scenarios) json["scenarios"].push_back(to_json(explored));
  json["witnesses"] = Json::object();
  for (const auto& [claim, run] : report.witnesses) {
    json["witnesses"][std::string(claim->name)] = run ? to_json(*run, claim) : Json();
  }
  json["counterexample"] = report.counterexample ? to_json(*report.counterexample, nullptr) : Json();
  json["at_rest"] = to_json(report.at_rest);
  json["compositions"] = to_json(report.compositions);
  json["outside_the_checks"] = outside_the_checks;
  out << to_indented_lines(json) << '\n';
}

}  // namespace tpe::audit
