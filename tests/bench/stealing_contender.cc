#include "tests/bench/tpe_contender.h"
#include "tests/bench/workloads.h"

namespace {

struct StealingPool : tpe::bench::TpePool {
  explicit StealingPool(int workers) : TpePool(tpe::work_stealing_pool(workers)) {}

  int fibonacci(int n) {
    if (n < 2) return n;
    tpe::Future<int> second = pool.submit([this, n] { return fibonacci(n - 2); });
    const int first = fibonacci(n - 1);
    return first + second.get_or_run();
  }
};

}  // namespace

int main(int argc, char** argv) { return tpe::bench::contender_main<StealingPool>(argc, argv); }
