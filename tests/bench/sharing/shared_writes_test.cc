// Two cores cannot show how a pool scales, but a worker that writes to no cache line that another uses cannot slow that
// one down. This counts such writes while two workers each run a stream of their own tasks, and a caller awaits
// idleness.
#include <array>
#include <iostream>
#include <latch>

#include "tests/bench/sharing/recorder.h"
#include "tpe/tpe.h"

namespace tpe::bench {
namespace {

// A thread takes task ids from a shared counter each time that its total has doubled, which is not between these two.
constexpr int first_task = 33'000;
constexpr int last_task = 65'000;

enum class Shape { relay, fan_out, fork_and_join };

// Each step submits the next, and first makes three more tasks unless it is a relay.
struct alignas(detail::platform::cache_line) Stream {
  void step() {
    if (tasks == first_task) start_recording(number);
    if (tasks == last_task) return stop_recording(), all_ended.arrive_and_wait();
    tasks += shape == Shape::relay ? 1 : 4;
    for (int i = 0; shape == Shape::fork_and_join && i < 3; ++i) fork_and_join();
    pool.execute([this] { step(); });
    for (int i = 0; shape == Shape::fan_out && i < 3; ++i) pool.execute([] {});
  }

  // What get_or_run does, with no need of the composing layer.
  void fork_and_join() {
    Future<void> forked = pool.submit([] {});
    detail::FutureAccess::core(forked)->run_if_unstarted();
    forked.get();
  }

  ThreadPoolExecutor& pool;
  std::latch& all_ended;
  Shape shape;
  int number;
  int tasks = 0;
};

std::uint64_t shared_writes(Shape shape) {
  std::latch all_began(2);
  std::latch all_ended(2);
  ThreadPoolExecutor pool(work_stealing_pool(2));
  std::array<Stream, 2> streams{{{pool, all_ended, shape, 0}, {pool, all_ended, shape, 1}}};
  for (Stream& stream : streams) pool.execute([&] { all_began.arrive_and_wait(), stream.step(); });
  pool.await_idle();
  return take_shared_writes();
}

// The recorder must see the writes of a queue that is shared.
std::uint64_t shared_writes_of_a_hand_over() {
  ThreadPoolExecutor pool(fixed_pool(1));
  pool.submit([] { start_recording(1); }).get();
  start_recording(0);
  for (int task = first_task; task < last_task; ++task) pool.execute([] {});
  stop_recording();
  pool.close();
  return take_shared_writes();
}

}  // namespace
}  // namespace tpe::bench

int main() try {
  using namespace tpe::bench;
  constexpr int tasks = last_task - first_task;
  const std::uint64_t handing_over = shared_writes_of_a_hand_over();
  std::cout << "From a caller to a worker: " << handing_over << " shared writes in " << tasks << " tasks\n";
  bool has_passed = handing_over >= tasks;
  for (const auto& [shape, name] :
       {std::pair{Shape::relay, "A relay"}, {Shape::fan_out, "A fan-out"}, {Shape::fork_and_join, "Fork and join"}}) {
    const std::uint64_t writes = shared_writes(shape);
    std::cout << name << " on each of two workers: " << writes << " shared writes in " << 2 * tasks << " tasks\n";
    has_passed &= writes == 0;
  }
  return has_passed ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
