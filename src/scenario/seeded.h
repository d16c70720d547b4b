// Drawing from RapidCheck's seed. Both work only inside a generator.
#pragma once

#include <rapidcheck.h>

namespace tpe::audit {

// From `least` to `most`, whatever the size of the case, shrinking towards `least`.
inline int pick(int least, int most) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1)); }

inline bool one_in(int times) { return pick(1, times) == times; }

}  // namespace tpe::audit
