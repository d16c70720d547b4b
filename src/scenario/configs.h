#pragma once

#include <algorithm>

#include "model/state.h"
#include "src/scenario/seeded.h"

namespace tpe::audit {

// Small, so that a few tasks reach every limit. Only inside a generator.
inline model::Sizes pick_sizes() {
  const int core = pick(0, 2);
  return {core, std::max(core, 1) + pick(0, 1)};
}

inline model::Config pick_config() {
  model::Config config{pick_sizes()};
  config.sizes.core_times_out = one_in(5);
  const int capacity = pick(0, 3);
  config.capacity = capacity == 3 ? model::unlimited : capacity;
  if (capacity > 0 && one_in(2)) config.order = static_cast<model::Order>(pick(1, 3));
  return config;
}

}  // namespace tpe::audit
