#include "src/scenario/builtin.h"

#include <filesystem>

#include "src/formats/json.h"

namespace tpe::audit {

const std::vector<Scenario>& builtin_scenarios() {
  static const std::vector<Scenario> scenarios = [] {
    std::vector<Scenario> all;
    for (const Json& json : parse_json(
#include "src/scenario/scenarios_text.inc"
             )) {
      all.push_back(scenario_from(json));
    }
    return all;
  }();
  return scenarios;
}

Scenario load_scenario(const std::string& argument) {
  for (const Scenario& scenario : builtin_scenarios()) {
    if (scenario.name == argument) return scenario;
  }
  if (argument.starts_with('{')) return parse_scenario(argument);
  try {
    if (std::error_code error; !std::filesystem::exists(argument, error)) {
      throw BadInput("neither a file that can be read nor a built-in scenario (`scenarios` lists those)");
    }
    Scenario scenario = scenario_from(parse_json_file(argument));
    if (scenario.name.empty()) scenario.name = std::filesystem::path(argument).stem();
    return scenario;
  } catch (const BadInput& error) {
    throw BadInput(argument + ": " + error.what());
  }
}

std::string shell_argument_for(const Scenario& scenario) {
  for (const Scenario& builtin : builtin_scenarios()) {
    if (builtin.name == scenario.name && to_json(builtin) == to_json(scenario)) return scenario.name;
  }
  // Without these two, which a run does not read, no user's text is left that could hold a quote.
  Scenario anonymous = scenario;
  anonymous.name.clear();
  anonymous.about.clear();
  return "'" + to_line(to_json(anonymous)) + "'";
}

}  // namespace tpe::audit
