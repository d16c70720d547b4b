#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/settled.h"

namespace tpe::audit {

// A pool and the commands to give it, each with what the model expects.
struct Sequence {
  struct Step {
    model::Command command;
    model::Figures expected;
    std::set<std::string> needs;   // what an adapter must be able to do
    std::optional<int> deviation;  // the numbered difference from the JDK that shows here
  };

  std::string name;
  model::Settled initial;
  model::Settled latest = initial;
  std::vector<Step> steps{};

  // Returns false, and adds nothing, if the command makes no sense here, such as finishing a task that is not running.
  bool append(const model::Command& command);

  [[nodiscard]] std::vector<model::Command> commands() const;

  // Of the pool itself.
  [[nodiscard]] std::set<std::string> needs() const;
};

// A way to make a sequence simpler: a pool that may be smaller, and which commands to leave out.
struct Cut {
  model::Config config;
  std::size_t first = 0;
  std::size_t count = 1;
  std::size_t also = first;

  [[nodiscard]] model::Settled pool_of(const Sequence& sequence) const { return {{config}, sequence.initial.policy}; }
  [[nodiscard]] std::vector<model::Command> commands_of(const Sequence& sequence) const;
};

// Long stretches first, then single commands, and then pairs. It stops adding pairs at `most`.
std::vector<Cut> cuts_of(const Sequence& sequence, std::size_t most);

// All that a sequence can need, and so all that an adapter can say it lacks.
std::vector<std::string_view> capabilities();

}  // namespace tpe::audit
