#pragma once

#include <cstdint>

namespace tpe::detail {

class Run;
class Callout;

// All that the library keeps for each thread. It has no destructor, so it is still valid while the thread's other
// thread-locals, or the program's statics, are being destroyed.
struct ThreadLocals {
  Run* run = nullptr;           // the innermost task running here
  Callout* callout = nullptr;   // the innermost user code that a pool is calling here
  std::uint64_t worker_of = 0;  // the serial number of the pool that started this thread
};

}  // namespace tpe::detail
