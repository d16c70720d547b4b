#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <oneapi/tbb/version.h>

#include "tests/bench/workloads.h"

namespace {

// By default oneTBB keeps one of its threads' places for the caller. Here all of them are workers.
struct TbbPool {
  explicit TbbPool(int workers)
      : limit(tbb::global_control::max_allowed_parallelism, static_cast<std::size_t>(workers) + 1), arena(workers, 0) {}
  static std::string version() { return TBB_runtime_version(); }

  template <class F>
  void post(F task) {
    arena.enqueue(std::move(task));
  }

  int round_trip() { return tpe::bench::round_trip_by_promise(*this); }

  // From a task, into that worker's own deque.
  template <class F>
  void spawn(F task) {
    group.run(std::move(task));
  }

  static int fibonacci(int n) {
    if (n < 2) return n;
    int second = 0;
    tbb::task_group forked;
    forked.run([&second, n] { second = fibonacci(n - 2); });
    const int first = fibonacci(n - 1);
    forked.wait();
    return first + second;
  }

  // In an arena of its usual size, which is one thread for each CPU, the caller among them.
  template <class Body>
  void for_each(int count, Body body) {
    tbb::parallel_for(0, count, body);
  }

  ~TbbPool() {
    arena.execute([this] { group.wait(); });
  }

  tbb::global_control limit;
  tbb::task_arena arena;
  tbb::task_group group;
};

}  // namespace

int main(int argc, char** argv) { return tpe::bench::contender_main<TbbPool>(argc, argv); }
