#include <folly/executors/CPUThreadPoolExecutor.h>
#include <folly/futures/Future.h>

#include "tests/bench/workloads.h"

namespace {

struct FollyPool {
  explicit FollyPool(int workers) : pool(static_cast<std::size_t>(workers)) {}
  static std::string version() { return FOLLY_RELEASE; }  // folly does not know its own; compare.py defines this

  template <class F>
  void post(F task) {
    pool.add(std::move(task));
  }

  int round_trip() {
    return folly::via(&pool, [] { return 1; }).get();
  }

  folly::CPUThreadPoolExecutor pool;
};

}  // namespace

int main(int argc, char** argv) { return tpe::bench::contender_main<FollyPool>(argc, argv); }
