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

  int chain(int links) {
    folly::Promise<int> first;
    folly::Future<int> last = first.getSemiFuture().via(&pool);
    for (int i = 0; i < links; ++i) last = std::move(last).thenValue([](int sum) { return sum + 1; });
    first.setValue(0);
    return std::move(last).get();
  }

  folly::CPUThreadPoolExecutor pool;
};

}  // namespace

int main(int argc, char** argv) { return tpe::bench::contender_main<FollyPool>(argc, argv); }
