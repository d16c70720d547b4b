#include <array>
#include <atomic>
#include <set>

#include "tests/unit/helpers.h"

namespace tpe::testing {
namespace {

// Keeps its worker busy with tasks of its own until `stops` is set.
void relay(ThreadPoolExecutor& pool, const std::atomic<bool>& stops) {
  if (!stops) pool.execute([&] { relay(pool, stops); });
}

int fibonacci(ThreadPoolExecutor& pool, int n) {
  if (n < 2) return n;
  Future<int> first = pool.submit([&pool, n] { return fibonacci(pool, n - 1); });
  return fibonacci(pool, n - 2) + first.get_or_run();
}

TEST(a_worker_runs_its_own_tasks_newest_first_and_those_from_outside_in_order) {
  Log log;
  ThreadPoolExecutor pool(work_stealing_pool(1));
  const Occupy busy(pool);
  pool.execute([&] {
    for (const char* word : {"a", "b", "c"}) pool.execute(log.task(word));
  });
  for (const char* word : {"x", "y"}) pool.execute(log.task(word));
  busy.release();
  pool.await_idle();
  CHECK_EQUAL(log.text(), "c b a x y");
}

TEST(the_tasks_of_a_blocked_worker_are_stolen_oldest_first) {
  Log log;
  ThreadPoolExecutor pool(work_stealing_pool(2));
  const Occupy thief(pool);
  pool.submit([&] {
        for (const char* word : {"a", "b"}) pool.execute(log.task(word));
        Future<void> last = pool.submit(log.task("c"));
        thief.release();
        last.get();
      })
      .get();
  CHECK_EQUAL(log.text(), "a b c");
}

TEST(another_pools_task_submits_from_outside) {
  Log log;
  ThreadPoolExecutor pool(work_stealing_pool(1));
  ThreadPoolExecutor other(work_stealing_pool(1));
  const Occupy busy(pool);
  other.submit([&] { pool.execute(log.task("a")), pool.execute(log.task("b")); }).get();
  busy.release();
  pool.await_idle();
  CHECK_EQUAL(log.text(), "a b");
}

TEST(an_endless_run_of_own_tasks_does_not_starve_one_from_outside) {
  std::atomic<bool> stops = false;
  ThreadPoolExecutor pool(work_stealing_pool(1));
  pool.submit([&] { relay(pool, stops); }).get();
  pool.execute([&] { stops = true; });
  CHECK(pool.await_idle(60s));
}

TEST(a_backlog_from_outside_does_not_starve_a_blocked_workers_task) {
  std::atomic<int> from_outside = 0;
  ThreadPoolExecutor pool(work_stealing_pool(2));
  const Occupy thief(pool);
  const Latch has_submitted;
  Future<int> ran_before = pool.submit([&] {
    Future<int> subtask = pool.submit([&] { return from_outside.load(); });
    has_submitted.open();
    return subtask.get();
  });
  has_submitted.wait();
  for (int i = 0; i < 1000; ++i) pool.execute([&] { ++from_outside; });
  thief.release();
  CHECK(ran_before.get() <= 16);
}

TEST(the_figures_removal_and_shutdown_now_reach_a_workers_own_tasks) {
  for (const bool removes_on_cancel : {false, true}) {
    Log log;
    ThreadPoolExecutor pool({.core_pool_size = 1, .queue = stealing_queue(), .remove_on_cancel = removes_on_cancel});
    std::vector<Future<void>> futures;
    const Latch has_submitted;
    pool.submit([&] {
      for (int i = 0; i < 10; ++i) futures.push_back(pool.submit(log.task(std::to_string(i))));
      has_submitted.open();
      this_task::sleep_for(forever);
    });
    has_submitted.wait();
    pool.execute(log.task("x"));
    CHECK(pool.stats().queue_size == 11 && pool.stats().task_count == 12);
    CHECK(pool.remove(futures[4].id()) && !pool.remove(futures[4].id()) && !pool.remove(TaskId()));
    for (const int i : {1, 2, 3, 5, 6, 8}) futures.at(static_cast<std::size_t>(i)).cancel(false);
    CHECK_EQUAL(pool.stats().queue_size, removes_on_cancel ? 4 : 10);
    pool.purge_cancelled();
    for (Task& task : pool.shutdown_now()) task();
    CHECK_EQUAL(log.text(), "9 7 0 x");
  }
}

TEST(workers_that_throw_strand_none_of_their_tasks) {
  std::atomic<int> leaves = 0;
  ThreadPoolExecutor pool(
      {.core_pool_size = 3, .queue = stealing_queue(), .on_error = [](TaskId, const std::exception_ptr&) {}});
  const std::function<void(int)> grow = [&](int depth) {
    if (depth == 0) return void(++leaves);
    for (int child = 0; child < 2; ++child) pool.execute([&grow, depth] { grow(depth - 1); });
    fail();
  };
  pool.execute([&] { grow(7); });
  pool.drain();
  CHECK(leaves == 128 && pool.stats().completed_task_count == 255);
}

TEST(a_lane_that_has_been_long_works_again) {
  int ran = 0;
  ThreadPoolExecutor pool(work_stealing_pool(1));
  for (int round = 0; round < 2; ++round) {
    pool.execute([&] {
      for (int i = 0; i < 5000; ++i) pool.execute([&ran] { ++ran; });
    });
    pool.await_idle();
  }
  CHECK_EQUAL(ran, 10'000);
}

TEST(fork_and_join_counts_only_the_tasks_that_workers_took) {
  for (const int threads : {1, 4}) {
    ThreadPoolExecutor pool(work_stealing_pool(threads));
    CHECK_EQUAL(pool.submit([&] { return fibonacci(pool, 18); }).get(), 2584);
    pool.await_idle();
    const Stats stats = pool.stats();
    CHECK(stats.queue_size == 0 && stats.task_count == stats.completed_task_count);
    CHECK(threads > 1 || stats.task_count == 1);
  }
}

TEST(what_a_task_has_run_itself_leaves_its_lane_in_whatever_order_it_joins) {
  ThreadPoolExecutor pool(work_stealing_pool(1));
  const auto tasks_left = [&] {
    std::vector<Future<void>> futures(3);
    for (Future<void>& future : futures) future = pool.submit(nothing);
    for (Future<void>& future : futures) future.get_or_run();
    return pool.stats().queue_size;
  };
  CHECK_EQUAL(pool.submit(tasks_left).get(), 0);
}

TEST(task_ids_are_unique_across_the_blocks_of_several_threads) {
  std::array<std::vector<TaskId>, 2> ids;
  const auto make_tasks = [](std::vector<TaskId>& own) {
    for (int i = 0; i < 20'000; ++i) own.push_back(Task(nothing).id());
  };
  for (int turn = 0; turn < 2; ++turn) std::jthread(make_tasks, std::ref(ids[0])).join(), make_tasks(ids[1]);
  std::set<TaskId> distinct(ids[0].begin(), ids[0].end());
  distinct.insert(ids[1].begin(), ids[1].end());
  CHECK_EQUAL(distinct.size(), 80'000);
}

TEST(a_stealing_queue_has_no_capacity_to_set) {
  ThreadPoolExecutor pool(work_stealing_pool(1));
  CHECK_EQUAL(pool.queue_capacity(), unlimited);
  CHECK_THROWS(std::invalid_argument, pool.set_queue_capacity(5));
  CHECK_THROWS(std::invalid_argument, ThreadPoolExecutor(work_stealing_pool(0)));
}

}  // namespace
}  // namespace tpe::testing
