#pragma once

#include "model/event.h"
#include "model/property.h"
#include "model/state.h"

namespace tpe::model {

struct Step {
  State state;  // meaningless after a violation
  Verdict verdict;
};

// Pure. Move the state in, and it costs no copy.
Step step(State state, const Event& event);

enum class Rest {
  time_outs_pending,  // nothing can happen until a time-out fires
  final,              // nothing can happen at all, and keep-alive is finite
};

// Guards cannot see an omission. These are what a pool owes once it has stopped moving.
Verdict obligations(const State& state, Rest rest);

}  // namespace tpe::model
