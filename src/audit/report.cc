#include "src/audit/report.h"

#include <algorithm>
#include <cstdlib>
#include <iomanip>
#include <sstream>

#include "src/check/render.h"
#include "src/formats/json.h"
#include "src/formats/names.h"
#include "src/scenario/builtin.h"

namespace tpe::audit {
namespace {

constexpr auto outside_the_checks = names(
    "the real platform layer, stop tokens, timers and continuations: searched by tpe::check, in the tests",
    "failures of allocation or of user callbacks: tested on real threads only",
    "memory orders weaker than sequential consistency (only inside the platform's locks), and races on plain data",
    "programs and schedules beyond the bounds above; setup and clean-up run on one schedule",
    "a collision of two 128-bit fingerprints, which would hide a state from the search");

constexpr auto result_names = names("passed", "violated", "bad_input", "unfinished");

std::string replay_command(const Counterexample& run, const Claim* claim) {
  const char* target = std::getenv("TPE_AUDIT_TARGET");  // NOLINT(concurrency-mt-unsafe): a mutant sets it
  return "./bazelw run " + std::string(target == nullptr ? "//:audit" : target) + " -- replay " +
         shell_argument_for(run.scenario) + " --schedule=" + sim::to_text(run.schedule) +
         (claim == nullptr ? "" : " --claim=" + std::string(claim->name));
}

RunResult rerun(const Counterexample& run, const Claim* claim) {
  sim::Replay strategy(run.schedule);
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
      out << "      " << outcome << "  (--schedule=" << sim::to_text(schedule) << ")\n";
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
  json["schedule"] = sim::to_text(run.schedule);
  json["replay"] = replay_command(run, claim);
  return json;
}

Json outcome_as_data(const Scenario& scenario, const sim::Schedule& schedule) {
  const Counterexample run{scenario, schedule, std::nullopt};
  const Outcome outcome = rerun(run, nullptr).details;
  Json json{{"text", outcome.text()},
            {"state", model::name_of(outcome.state)},
            {"count", outcome.count},
            {"fates", Json::object()},
            {"waiting", Json::array()},
            {"schedule", sim::to_text(schedule)},
            {"replay", replay_command(run, nullptr)}};
  for (const auto& [name, fate] : outcome.tasks) json["fates"][name] = name_in(fate_names, fate);
  for (const auto& [name, call] : outcome.waiters) json["waiting"].push_back({{"who", name}, {"call", call}});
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

void print_untested(std::ostream& out, const Report& report) {
  const std::vector<model::Property> untested = report.untested_properties();
  if (untested.empty()) return;
  out << "Not tested by these runs:";
  for (const model::Property property : untested) out << ' ' << model::name_of(property);
  out << '\n';
}

}  // namespace

std::vector<model::Property> Report::untested_properties() const {
  Tally total;
  for (const Method& method : methods) total += method.tally;
  return total.untested_properties();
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
  if (std::ranges::any_of(scenarios, makes_no_call)) return "A scenario makes no call";
  if (std::ranges::any_of(witnesses, [](const Witness& w) { return !w.run; })) return "A false claim has no witness";
  if (is_whole_audit && std::ranges::any_of(untested_properties(), is_about_the_pool))
    return "A property was never tested";
  return "";
}

ExitCode Report::exit_code() const {
  if (counterexample) return ExitCode::violated;
  return shortfall().empty() ? ExitCode::passed : ExitCode::unfinished;
}

std::string verdict_line(const RunResult& result, const Claim* claim) {
  if (result.violation) {
    return "VIOLATED " + std::string(model::name_of(result.violation->property)) + ": " +
           std::string(result.violation->rule);
  }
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

  if (detail == Detail::summary) {
    out << "Outside these checks\n";
    for (const std::string_view limit : outside_the_checks) out << "  - " << limit << '\n';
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
      json["events"][name_in(kind_names, i)][name] = tally.events.at(i);
  }
  json["scenarios"] = Json::array();
  for (const Report::Explored& explored : report.scenarios) json["scenarios"].push_back(to_json(explored));
  json["witnesses"] = Json::object();
  for (const auto& [claim, run] : report.witnesses) {
    json["witnesses"][std::string(claim->name)] = run ? to_json(*run, claim) : Json();
  }
  json["counterexample"] = report.counterexample ? to_json(*report.counterexample, nullptr) : Json();
  json["outside_the_checks"] = outside_the_checks;
  out << to_indented_lines(json) << '\n';
}

}  // namespace tpe::audit
