// tpe with every option for servers on, but for the hooks.
#include "tests/bench/tpe_contender.h"
#include "tests/bench/workloads.h"

namespace {

struct ServerPool : tpe::bench::TpePool {
  explicit ServerPool(int workers, int capacity = 2'000'000'000, tpe::RejectionPolicy policy = tpe::abort_policy())
      : TpePool(options(workers, capacity, std::move(policy))) {}

  static ServerPool with_caller_runs(int workers, int capacity) {
    return ServerPool(workers, capacity, tpe::caller_runs_policy());
  }

  static tpe::Options options(int workers, int capacity, tpe::RejectionPolicy policy) {
    tpe::Options options = tpe::server_pool(workers, capacity);
    options.rejection_policy = std::move(policy);
    options.max_queue_time = std::chrono::hours(1);
    return options;
  }
};

}  // namespace

int main(int argc, char** argv) { return tpe::bench::contender_main<ServerPool>(argc, argv); }
