// What happened in one run, for people and for traces.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/event.h"

namespace tpe::audit {

struct History {
  struct Line {
    std::size_t thread = 0;
    std::optional<model::Event> event{};
    std::string note{};  // if there is no event
  };

  std::vector<Line> lines;
  std::vector<std::string> thread_names;  // by index
  std::vector<std::string> task_names;    // by the model's id, less 1
};

}  // namespace tpe::audit
