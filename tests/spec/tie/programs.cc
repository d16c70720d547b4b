#include "tests/spec/tie/programs.h"

#include <chrono>
#include <optional>
#include <utility>
#include <variant>

#include "tpe/detail/platform/clock.h"
#include "tpe/tpe.h"

namespace tpe::tie {
namespace {

using namespace std::chrono_literals;
namespace event = detail::event;
using Until = engine::Until;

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
  void on_join(engine::ThreadIndex /*thread*/) override {}
};

using ThreadBody = void (*)(ThreadPoolExecutor&);

audit::RunResult race(engine::Strategy& strategy, Options options, ThreadBody first, ThreadBody second) {
  SlowWorkers observer;
  engine::Simulation simulation(observer);
  engine::Recorder recorder(strategy);
  std::optional<ThreadPoolExecutor> pool(std::in_place, std::move(options));

  simulation.spawn([&] { first(*pool); });
  simulation.spawn([&] { second(*pool); });
  simulation.run(&recorder, Until::final_rest);
  simulation.spawn([&] { pool.reset(); });
  simulation.run(nullptr, Until::final_rest);
  audit::RunResult result;
  result.schedule = recorder.schedule();
  return result;
}

}  // namespace

audit::RunResult run_expiry_vs_shutdown(engine::Strategy& strategy, Growth growth) {
  return race(
      strategy, {.core_pool_size = 1, .maximum_pool_size = 1, .growth = growth, .max_queue_time = 1ns},
      [](ThreadPoolExecutor& pool) {
        for (int i = 0; i < 2; ++i) (void)pool.try_execute([] {});
      },
      [](ThreadPoolExecutor& pool) { pool.shutdown(); });
}

audit::RunResult run_sequel_vs_execute(engine::Strategy& strategy) {
  Options options{.core_pool_size = 2, .maximum_pool_size = 2, .growth = Growth::threads_first};
  options.after_execute = [](const Task& /*task*/, const std::exception_ptr& /*failure*/) {};
  return race(
      strategy, std::move(options), [](ThreadPoolExecutor& pool) { (void)pool.submit([] {}); },
      [](ThreadPoolExecutor& pool) { pool.execute([] {}); });
}

}  // namespace tpe::tie
