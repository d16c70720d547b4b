#pragma once

#include <string>
#include <utility>

#include "tpe/tpe.h"

namespace tpe::bench {

// Default options, through the public API.
struct TpePool {
  explicit TpePool(int workers) : TpePool(Options{.core_pool_size = workers}) {}
  explicit TpePool(Options options) : pool(std::move(options)) {}

  static TpePool with_caller_runs(int workers, int capacity) {
    return TpePool(
        {.core_pool_size = workers, .queue = bounded_queue(capacity), .rejection_policy = caller_runs_policy()});
  }

  static std::string version() {
#ifdef NDEBUG
    return "(compiler " __VERSION__ ", -O2)";
#else
    return "NOT OPTIMIZED: use --config=bench";
#endif
  }

  template <class F>
  void post(F task) {
    pool.execute(std::move(task));
  }

  int round_trip() {
    return pool.submit([] { return 1; }).get();
  }

  ThreadPoolExecutor pool;
};

}  // namespace tpe::bench
