#pragma once

#include "model/state.h"
#include "src/sim/fingerprint.h"

namespace tpe::audit {

// Two orders of independent accesses can leave the model remembering different moments. The search must not take
// those runs for one, so the whole model state is part of its fingerprint.
sim::Fingerprint fingerprint_of(const model::State& state);

}  // namespace tpe::audit
