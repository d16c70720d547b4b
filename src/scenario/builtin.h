#pragma once

#include <string>
#include <vector>

#include "src/scenario/scenario.h"

namespace tpe::audit {

// Those in scenarios.json.
const std::vector<Scenario>& builtin_scenarios();

// A built-in scenario's name, a file's path, or the JSON itself. Throws BadInput.
Scenario load_scenario(const std::string& argument);

// The shortest argument that load_scenario turns back into this scenario, quoted for a shell.
std::string shell_argument_for(const Scenario& scenario);

}  // namespace tpe::audit
