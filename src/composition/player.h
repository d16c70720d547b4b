#pragma once

#include "model/composition/judge.h"

namespace tpe::composition {

// Inside a run of tpe::check: plays the program on the real library, ends all its work, and has the model judge that.
model::composition::Verdict play(const model::composition::Program& program);

}  // namespace tpe::composition
