// Drawing from RapidCheck's seed. All of these work only inside a generator.
#pragma once

#include <rapidcheck.h>

#include <algorithm>

#include "model/state.h"

namespace tpe::audit {

// From `least` to `most`, whatever the size of the case, shrinking towards `least`.
inline int pick(int least, int most) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1)); }

inline bool one_in(int times) { return pick(1, times) == times; }

// Small, so that a few tasks reach every limit.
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
