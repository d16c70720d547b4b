// Which tasks, workers and calls a violation is about.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "src/judge/judge.h"

namespace tpe::audit {

struct Concerned {
  std::vector<model::Id> tasks;
  std::vector<model::Id> workers;
  std::string text;  // "task 9 (queued), w0 (idle)", or "the pool as a whole"
};

// For a judge that has found a violation. At most a few of each kind are named.
Concerned concerned_in(const Judge& judge, const std::function<std::string(model::Id)>& name_of_task);

}  // namespace tpe::audit
