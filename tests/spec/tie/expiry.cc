#include "tests/spec/tie/expiry.h"

#include <chrono>
#include <optional>
#include <variant>

#include "tpe/detail/platform/clock.h"
#include "tpe/tpe.h"

namespace tpe::tie {
namespace {

using namespace std::chrono_literals;
namespace event = detail::event;
using Until = sim::Simulation::Until;

// Expiry reads the real clock, even on the simulator. Letting time pass whenever a worker gets a task makes every task
// expire in every run, as a search needs.
class SlowWorkers final : public detail::platform::PoolObserver {
  void on_event(const event::Any& any) override {
    if (!std::holds_alternative<event::Register>(any) && !std::holds_alternative<event::Dequeue>(any)) return;
    const auto until = detail::platform::now() + 2us;
    while (detail::platform::now() < until) {
    }
  }
  void on_rest(bool /*time_outs_pending*/) override { detail::platform::Tap::installed->on_rest(); }
  void on_join(sim::ThreadIndex /*thread*/) override {}
};

}  // namespace

audit::RunResult run_expiry_vs_shutdown(sim::Strategy& strategy) {
  SlowWorkers observer;
  sim::Simulation simulation(observer);
  sim::Recorder recorder(strategy);
  std::optional<ThreadPoolExecutor> pool;
  pool.emplace(Options{.core_pool_size = 1, .maximum_pool_size = 1, .max_queue_time = 1ns});

  simulation.spawn([&] {
    for (int i = 0; i < 2; ++i) (void)pool->try_execute([] {});
  });
  simulation.spawn([&] { pool->shutdown(); });
  simulation.run(&recorder, Until::final_rest);
  simulation.spawn([&] { pool.reset(); });
  simulation.run(nullptr, Until::final_rest);
  audit::RunResult result;
  result.schedule = recorder.schedule();
  return result;
}

}  // namespace tpe::tie
