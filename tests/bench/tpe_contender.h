#pragma once

#include <chrono>
#include <string>
#include <utility>

#include "tpe/tpe.h"

namespace tpe::bench {

// Default options, through the public API.
struct TpePool {
  explicit TpePool(int workers) : TpePool(Options{.core_pool_size = workers}) {}
  explicit TpePool(Options options) : pool(std::move(options)) {}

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

  using Timer = Future<void>;

  template <class F>
  Timer after(std::chrono::nanoseconds delay, F task) {
    return timers.after(delay, std::move(task));
  }

  static void cancel(Timer& timer) { timer.cancel(false); }

  int chain(int links) {
    Promise<int> first;
    Future<int> last = first.future();
    for (int i = 0; i < links; ++i) last = std::move(last).then(pool, [](int sum) { return sum + 1; });
    first.set_value(0);
    return last.get();
  }

  template <class Body>
  void for_each(int count, Body body) {
    parallel_for(pool, 0, count, body);
  }

  ThreadPoolExecutor pool;
  Scheduler timers{pool};
};

}  // namespace tpe::bench
