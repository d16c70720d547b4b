// A reply that is not the model's: what to call it, and how to go on after it.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "src/porting/sequence.h"

namespace tpe::audit {

struct Difference {
  Sequence sequence;  // what was sent, up to the request that got this reply
  model::Figures actual;

  [[nodiscard]] const model::Figures& expected() const { return sequence.latest.figures; }

  // Such as "execute (enqueue): pool_size higher": the request, what the model did with it, and the first figure that
  // differs. Replies with one name count as one difference.
  [[nodiscard]] std::string name() const;

  // The model's pool, moved to where the reply says that the port is, so that one difference does not hide those behind
  // it. None if the reply leaves the queue's contents in doubt, or describes a pool that the model cannot be.
  [[nodiscard]] std::optional<model::Settled> as_the_port_has_it(const model::Settled& before) const;
};

// The names in a file of accepted differences. Throws BadInput.
std::set<std::string> load_accepted(const std::string& path);

}  // namespace tpe::audit
