// How tpe's costs grow, and whether its memory comes back.
#include <malloc.h>

#include <array>
#include <iomanip>
#include <latch>
#include <ranges>
#include <vector>

#include "tests/bench/tpe_contender.h"
#include "tests/bench/workloads.h"
#include "tests/support/process_state.h"

namespace tpe::bench {
namespace {

using testing::await_other_threads_asleep;
using testing::process_status;

template <class Measure>
void print_growth(const std::string& what, Measure milliseconds_for) {
  const auto median = [&](int tasks) {
    std::array<double, 3> samples{};
    for (double& sample : samples) sample = milliseconds_for(tasks);
    std::ranges::sort(samples);
    return samples[1];
  };
  const double small = median(1'000'000);
  const double large = median(10'000'000);
  std::cout << "| " << what << " | " << small << " | " << large << " | " << large / small << "x |\n" << std::flush;
}

// Times `action` on a pool whose one worker is stuck, with that many tasks queued and every other one cancelled.
template <class Action>
auto on_backlog(Queue (*make_queue)(int), Action action) {
  return [=](int tasks) {
    ThreadPoolExecutor pool({.core_pool_size = 1, .queue = make_queue(unlimited)});
    pool.submit([] { this_task::sleep_for(forever); });
    for (int i = 0; i < tasks; ++i) i % 2 == 0 ? pool.execute([] {}) : (void)pool.submit([] {}).cancel(false);
    const double milliseconds = nanoseconds_for([&] { action(pool); }) / 1e6;
    pool.shutdown_now();
    return milliseconds;
  };
}

// Newest first, which is the worst order for a search from the head.
auto cancelling(Queue (*make_queue)(int)) {
  return [=](int tasks) {
    ThreadPoolExecutor pool({.core_pool_size = 1, .queue = make_queue(unlimited), .remove_on_cancel = true});
    pool.submit([] { this_task::sleep_for(forever); });
    std::vector<Future<void>> futures(static_cast<std::size_t>(tasks));
    for (Future<void>& future : futures) future = pool.submit([] {});
    const double nanoseconds = nanoseconds_for([&] {
      for (Future<void>& future : std::views::reverse(futures)) future.cancel(false);
    });
    pool.shutdown_now();
    return nanoseconds / 1e6;
  };
}

void print_growth_table() {
  std::cout << "\n| Milliseconds for | 1,000,000 tasks | 10,000,000 tasks | Ratio |\n|---|---|---|---|\n";
  print_growth("executing", [](int tasks) {
    TpePool pool(2);
    return tiny_tasks(pool, 1, tasks) * tasks / 1e6;
  });
  const auto stealing = +[](int /*capacity*/) { return stealing_queue(); };
  for (const auto& [name, make_queue] :
       {std::pair{"FIFO", &bounded_queue}, {"prioritized", &prioritized_queue}, {"stealing", stealing}}) {
    print_growth(std::string("draining, ") + name, on_backlog(make_queue, [](auto& pool) { pool.shutdown_now(); }));
    print_growth(std::string("purging, ") + name, on_backlog(make_queue, [](auto& pool) { pool.purge_cancelled(); }));
    print_growth(std::string("cancelling with remove_on_cancel, ") + name, cancelling(make_queue));
  }
}

void print_composition_growth() {
  print_growth("scheduling and cancelling timers", [](int count) {
    TpePool pool(2);
    return nanoseconds_per_cancelled_timer(pool, count) * count / 1e6;
  });
  print_growth("a chain of continuations", [](int count) {
    TpePool pool(2);
    return nanoseconds_per_link(pool, count) * count / 1e6;
  });
  print_growth("when_all", [](int count) {
    std::vector<Promise<void>> promises(static_cast<std::size_t>(count));
    std::vector<Future<void>> futures;
    futures.reserve(promises.size());
    for (Promise<void>& promise : promises) futures.push_back(promise.future());
    return nanoseconds_for([&] {
             const auto all = when_all(std::move(futures));
             for (Promise<void>& promise : promises) promise.set_value();
             all.wait();
           }) /
           1e6;
  });
  print_growth("a loop", [](int count) {
    TpePool pool(2);
    return microseconds_per_loop(pool, count, 5) / 1e3;
  });
}

void print_burst() {
  const auto print = [allocated = mallinfo2().uordblks, resident = process_status("VmRSS")](const char* when) {
    std::cout << "| " << when << " | " << (mallinfo2().uordblks - allocated) / 1024 << " | "
              << process_status("VmRSS") - resident << " |\n";
  };
  std::cout << "| KiB added by a pool bounded at 2,000,000,000 | Allocated | Resident |\n|---|---|---|\n";
  ThreadPoolExecutor pool({.core_pool_size = 1, .queue = bounded_queue(2'000'000'000)});
  std::latch go(1);
  pool.execute([&go] { go.wait(); });
  print("empty");
  for (int i = 0; i < 1'000'000; ++i) pool.execute([] {});
  print("with a million tasks queued");
  go.count_down();
  await_other_threads_asleep();
  print("once they have run");
  malloc_trim(0);
  print("after the program calls malloc_trim");
}

void print_cycles() {
  ThreadPoolExecutor pool({.core_pool_size = 0,
                           .maximum_pool_size = 4,
                           .keep_alive = Duration(),
                           .queue = synchronous_queue(),
                           .rejection_policy = block_policy()});
  for (int cycle = 1; cycle <= 10'000; ++cycle) {
    std::latch all_four(4);
    for (int i = 0; i < 4; ++i) pool.execute([&all_four] { all_four.arrive_and_wait(); });
    pool.await_idle();
    await_other_threads_asleep();
    if (cycle != 100 && cycle != 10'000) continue;
    std::cout << "\nAfter " << cycle << " cycles of growing to 4 and retiring: " << process_status("Threads")
              << " thread(s), " << process_status("VmSize") / 1024 << " MiB of address space.\n";
  }
}

}  // namespace
}  // namespace tpe::bench

int main() try {
  std::cout << std::fixed << std::setprecision(1);
  tpe::bench::print_burst();
  tpe::bench::print_cycles();
  tpe::bench::print_growth_table();
  tpe::bench::print_composition_growth();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
