#pragma once

#include "src/scenario/scenario.h"

namespace tpe::testing {

// Plays a scenario as an ordinary program, on the real platform and through the public interface. It expects little by
// itself: under tpe::check, the races, the lifetimes and the model are what is judged. A scenario's limits on stacks
// and its deserters are the audit's alone.
void play(const audit::Scenario& scenario);

// After a run that failed in the middle of one.
void forget_abandoned_play();

}  // namespace tpe::testing
