#include "tests/bench/tpe_contender.h"

#include <malloc.h>

#include "tests/bench/workloads.h"

namespace {

// What the allocator has handed out, its own overhead included, for each of a million that are pending.
template <class Add>
double bytes_for_each(Add add) {
  constexpr int count = 1'000'000;
  const auto allocated = [] { return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd); };
  const double before = allocated();
  for (int i = 0; i < count; ++i) add();
  return (allocated() - before) / count;
}

struct DefaultPool : tpe::bench::TpePool {
  using TpePool::TpePool;

  static DefaultPool with_caller_runs(int workers, int capacity) {
    return DefaultPool({.core_pool_size = workers,
                        .queue = tpe::bounded_queue(capacity),
                        .rejection_policy = tpe::caller_runs_policy()});
  }

  double bytes_per_timer() {
    return bytes_for_each([this] { timers.after(tpe::forever); });
  }

  double bytes_per_link() {
    tpe::Promise<void> promise;
    tpe::Future<void> last = promise.future();
    return bytes_for_each([&] { last = std::move(last).then(pool, [] {}); });
  }
};

}  // namespace

int main(int argc, char** argv) { return tpe::bench::contender_main<DefaultPool>(argc, argv); }
