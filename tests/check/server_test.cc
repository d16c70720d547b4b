// The options for servers that scenarios cannot express, under every schedule and on virtual time.
#include <atomic>
#include <chrono>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "tests/support/cppunit.h"
#include "tpe/check.h"
#include "tpe/tpe.h"

namespace tpe::testing {
namespace {

using namespace std::chrono_literals;
using check::expect;

void passes(void (*body)(), const check::Options& options = {.preemptions = 1, .time_limit = 300s}) {
  const check::Report report = check::explore(body, options);
  CPPUNIT_ASSERT_MESSAGE((std::ostringstream() << report).str(), report.passed() && report.schedules > 1);
}

Metrics metrics_of_two_tasks_far_apart() {
  const bool is_synchronous = check::choose(2) == 1;
  ThreadPoolExecutor pool({.core_pool_size = 1,
                           .queue = is_synchronous ? synchronous_queue() : unbounded_queue(),
                           .rejection_policy = block_policy(),
                           .record_timings = true});
  pool.execute([] {});
  this_task::sleep_for(10s);
  pool.execute([] {});
  pool.await_idle();
  return pool.metrics();
}

// A task that follows another at once takes its start from that one's end.
TEST(no_timing_includes_a_workers_idleness_or_a_time_before_the_task_came) {
  passes([] { expect(metrics_of_two_tasks_far_apart().run_time.sum() < 1s); });
  passes([] { expect(metrics_of_two_tasks_far_apart().wait_time.sum() < 1h); },
         {.preemptions = 1, .time_limit = 300s, .early_timeouts = 1});
}

TEST(a_task_expires_exactly_if_it_has_waited_too_long_and_a_cancel_may_come_first) {
  passes([] {
    const bool is_late = check::choose(2) == 1;
    std::atomic<int> expired = 0;
    Options options = server_pool(1, 1);
    options.max_queue_time = 10s;
    options.on_expired = [&](Task /*task*/) { ++expired; };
    ThreadPoolExecutor pool(std::move(options));
    pool.execute([&] { this_task::sleep_for(is_late ? 11s : 9s); });
    std::atomic<bool> ran = false;
    Future<void> second = pool.submit([&] { ran = true; });
    this_task::sleep_for(is_late ? 11s : 9s);
    const bool was_cancelled = check::choose(2) == 1 && second.cancel(false);
    pool.await_idle();
    expect(was_cancelled || (ran == !is_late && expired == (is_late ? 1 : 0)), "it runs in time, or else expires");
    expect(!(ran && is_late) && second.is_done(), "a late task never starts");
    const Metrics metrics = pool.metrics();
    expect(std::cmp_equal(metrics.expired_count, expired.load()) && metrics.run_time.sum() >= 9s, "it is counted");
  });
}

TEST(an_uncollected_error_is_reported_once_whoever_lets_go_of_the_future_last) {
  passes(
      [] {
        std::atomic<int> reports = 0;
        {
          ThreadPoolExecutor pool({.core_pool_size = 1,
                                   .on_error = [&](TaskId, const std::exception_ptr&) { ++reports; },
                                   .report_uncollected_errors = true});
          pool.submit([] { throw std::runtime_error("lost"); });
        }
        expect(reports == 1, "on_error hears of it once");
      },
      {.preemptions = 2, .time_limit = 300s});
}

TEST(each_set_up_that_succeeds_has_one_clean_up_whatever_a_shutdown_now_does) {
  passes([] {
    static thread_local bool is_set_up = false;
    const bool first_fails = check::choose(2) == 1;
    std::atomic<int> attempts = 0;
    std::atomic<int> open = 0;
    ThreadPoolExecutor pool(
        {.core_pool_size = 1,
         .on_error = [](TaskId, const std::exception_ptr&) {},
         .on_thread_start =
             [&] {
               if (++attempts == 1 && first_fails) throw std::runtime_error("no connection");
               is_set_up = true, ++open;
             },
         .on_thread_stop = [&] { expect(is_set_up, "only a thread that was set up is cleaned up"), --open; }});
    std::thread stopper([&] { pool.shutdown_now(); });
    std::atomic<bool> ran_without_set_up = false;
    pool.try_execute([&] { ran_without_set_up = !is_set_up; });
    stopper.join();
    pool.close();
    expect(open == 0 && !ran_without_set_up, "tasks run only between the two hooks");
  });
}

TEST(a_decorated_task_may_be_cancelled_as_it_starts_and_as_its_pool_is_destroyed) {
  passes([] {
    Options options = server_pool(1, 0);
    options.decorate = [](Task task) -> Task { return [inner = std::move(task)]() mutable { inner(); }; };
    auto pool = std::make_unique<ThreadPoolExecutor>(std::move(options));
    Future<int> future = pool->submit([] { return 1; });
    bool was_cancelled = false;
    std::thread canceller([&] { was_cancelled = future.cancel(true); });
    pool.reset();
    canceller.join();
    expect(future.is_done() && (was_cancelled ? future.is_cancelled() : future.get() == 1), "it has one outcome");
  });
}

}  // namespace
}  // namespace tpe::testing
