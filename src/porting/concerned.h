// Which tasks, workers and calls a violation is about.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/property.h"
#include "model/state.h"

namespace tpe::audit {

struct Concerned {
  std::vector<model::Id> tasks;
  std::vector<model::Id> workers;
  std::string text;  // "task 9 (queued), w0 (idle)", or "the pool as a whole"
};

// `refused` is the event that broke the rule, or none for an obligation at rest. At most a few of each kind are named.
Concerned concerned_in(model::Property property, const std::optional<model::Event>& refused, const model::State& state,
                       const std::function<std::string(model::Id)>& name_of_task);

}  // namespace tpe::audit
