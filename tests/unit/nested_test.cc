// get_or_run and parallel_for on real threads.
#include <algorithm>
#include <atomic>
#include <cstdint>
#include <latch>
#include <limits>
#include <stdexcept>
#include <vector>

#include "tests/unit/helpers.h"

namespace tpe::testing {
namespace {

int fibonacci(ThreadPoolExecutor& pool, int n) {
  if (n < 2) return n;
  Future<int> first = pool.submit([&pool, n] { return fibonacci(pool, n - 1); });
  return fibonacci(pool, n - 2) + first.get_or_run();
}

TEST(nested_waits_do_not_starve_a_pool_of_any_size) {
  for (const int threads : {1, 2, 4}) {
    ThreadPoolExecutor pool(fixed_pool(threads));
    CHECK_EQUAL(pool.submit([&] { return fibonacci(pool, 18); }).get(), 2584);
  }
}

TEST(a_task_that_its_waiter_has_run_gives_up_its_slot_or_can_be_purged) {
  ThreadPoolExecutor server(server_pool(1, 1));
  const Occupy server_is_busy(server);
  for (int i = 0; i < 3; ++i) CHECK_EQUAL(server.submit([i] { return i; }).get_or_run(), i);
  CHECK_EQUAL(server.stats().queue_size, 0);

  ThreadPoolExecutor plain(one_worker());
  const Occupy plain_is_busy(plain);
  CHECK_THROWS(std::domain_error, plain.submit([] { throw std::domain_error("no"); }).get_or_run());
  plain.purge_cancelled();
  CHECK_EQUAL(plain.stats().queue_size, 0);
}

TEST(a_task_that_its_waiter_has_run_is_in_none_of_the_pools_hooks_or_figures) {
  for (int kind = 0; kind < 3; ++kind) {
    Log log;
    Options options = one_worker();
    options.record_timings = kind == 2;
    if (kind == 1) options.before_execute = [&](const Task&) { log.add("before"); };
    if (kind == 1) options.after_execute = [&](const Task&, const std::exception_ptr&) { log.add("after"); };
    if (kind == 2) {
      options.decorate = [&](Task task) -> Task {
        return [&, task = std::move(task)]() mutable { log.add("in"), task(); };
      };
    }
    ThreadPoolExecutor pool(std::move(options));
    const Occupy busy(pool);
    pool.submit(nothing).get_or_run();
    busy.release();
    pool.await_idle();
    CHECK_EQUAL(log.text(), kind == 0 ? "" : kind == 1 ? "before after" : "in");
    CHECK(pool.stats().completed_task_count == 1 && pool.stats().task_count == 1);
    CHECK_EQUAL(pool.metrics().run_time.count(), kind == 2 ? 1 : 0);
  }
}

TEST(the_innermost_of_many_nested_waits_sees_an_interrupt_from_the_middle) {
  ThreadPoolExecutor pool(one_worker());
  const Occupy busy(pool);
  std::vector<Future<bool>> levels(50);
  bool was_seen = false;
  const std::function<bool(std::size_t)> descend = [&](std::size_t level) {
    if (level == levels.size()) {
      was_seen = !this_task::is_interrupted() && levels[25].cancel(true) && this_task::is_interrupted();
      return true;
    }
    levels[level] = pool.submit([&, level] { return descend(level + 1); });
    if (level != 25) return levels[level].get_or_run();
    CHECK_THROWS(Cancelled, levels[level].get_or_run());
    return !this_task::is_interrupted();
  };
  CHECK(descend(0) && was_seen);
}

TEST(an_interrupted_waiter_runs_nothing_and_a_task_on_its_waiter_can_be_interrupted) {
  ThreadPoolExecutor pool(one_worker());
  const auto nested = [&] {
    Future<int> inner = pool.submit([] { return 1; });
    this_task::interrupt();
    CHECK(is_interrupted_in([&] { inner.get_or_run(); }) && !inner.is_done() && this_task::clear_interrupt());
    Future<void> endless;
    endless = pool.submit([&] { endless.cancel(true), this_task::sleep_for(forever); });
    CHECK_THROWS(Cancelled, endless.get_or_run());
    CHECK(!this_task::is_interrupted());
  };
  pool.submit(nested).get();
}

TEST(the_only_worker_runs_a_long_chain_that_it_waits_for) {
  ThreadPoolExecutor pool(one_worker());
  const auto nested = [&] {
    Future<int> last = pool.submit([] { return 0; });
    for (int i = 0; i < 100'000; ++i) last = std::move(last).then(pool, [](int n) { return n + 1; });
    return last.get_or_run();
  };
  CHECK_EQUAL(pool.submit(nested).get(), 100'000);
}

TEST(a_loop_visits_each_index_once_even_when_nested) {
  ThreadPoolExecutor pool(fixed_pool(3));
  std::vector<int> visits(std::size_t{50} * 5000);
  parallel_for(pool, 0, 50, [&](int row) {
    parallel_for(pool, 0, 5000U, [&](unsigned column) { ++visits[(static_cast<std::size_t>(row) * 5000) + column]; });
  });
  CHECK(std::ranges::count(visits, 1) == std::ssize(visits));
}

TEST(a_loop_uses_every_worker_and_the_caller) {
  ThreadPoolExecutor pool(fixed_pool(6));
  std::latch all_seven(7);
  parallel_for(pool, 0, 7, [&](int) { all_seven.arrive_and_wait(); });
  CHECK_EQUAL(pool.stats().pool_size, 6);
}

TEST(a_loop_takes_any_bounds) {
  ThreadPoolExecutor pool(cached_pool());
  std::atomic<std::int64_t> sum = 0;
  parallel_for(pool, std::int8_t{-128}, std::int8_t{127}, [&](std::int8_t index) { sum += index; });
  CHECK_EQUAL(sum.exchange(0), -255);
  constexpr std::uint64_t top = std::numeric_limits<std::uint64_t>::max();
  parallel_for(pool, top - 3, top, [&](std::uint64_t index) { sum += static_cast<std::int64_t>(top - index); });
  parallel_for(pool, 5, 5, [&](int) { ++sum; });
  parallel_for(pool, 5, -5, [&](int) { ++sum; });
  CHECK_EQUAL(sum.load(), 6);
  CHECK_THROWS(std::invalid_argument, parallel_for(pool, -1, 5U, [](unsigned) {}));
}

TEST(on_a_full_pool_the_caller_does_it_all_and_no_policy_is_called) {
  ThreadPoolExecutor pool(one_worker(synchronous_queue()));
  const Occupy busy(pool);
  int visits = 0;
  parallel_for(pool, 0, 100, [&](int) { ++visits; });
  CHECK(visits == 100 && pool.stats().rejected_count == 0 && pool.metrics().refused_count == 0);
}

TEST(the_first_exception_stops_a_loop_that_would_never_end) {
  ThreadPoolExecutor pool(fixed_pool(2));
  const auto body = [](std::int64_t index) {
    if (index == 5000) throw std::domain_error("no");
  };
  CHECK_THROWS(std::domain_error, parallel_for(pool, std::int64_t{0}, std::numeric_limits<std::int64_t>::max(), body));
}

}  // namespace
}  // namespace tpe::testing
