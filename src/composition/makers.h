// Each way to make work, with the library's public names.
#pragma once

#include <vector>

#include "src/composition/cast.h"

namespace tpe::composition {

// Not for a series. It throws if the pool or the scheduler refuses at once.
Future<int> make_work(Cast& cast, Scheduler* timers, int work, std::vector<Future<int>> inputs);

Future<void> make_series(Cast& cast, Scheduler& timers, int work);

}  // namespace tpe::composition
