#pragma once

#include <vector>

#include "src/scenario/explore.h"

namespace tpe::audit {

// The valid scenarios that are one step simpler.
std::vector<Scenario> smaller_than(const Scenario& scenario);

// Removing a call shifts every later decision, so a schedule seldom survives the shrinking of its program. This looks
// for a new schedule for each smaller program.
Counterexample shrink_by_search(Counterexample counterexample);

}  // namespace tpe::audit
