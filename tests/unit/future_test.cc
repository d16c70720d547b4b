// Futures, invoke_all, invoke_any and CompletionService.
#include <atomic>
#include <list>
#include <ranges>

#include "tests/unit/helpers.h"

namespace tpe::testing {
namespace {

using Function = std::function<int()>;

int one() { return 1; }
int fails() { throw std::out_of_range("the task's own"); }

// Runs until it is interrupted, and then takes its time.
Function straggler(const Latch& started, std::atomic<bool>& has_ended) {
  return [started, &has_ended] {
    started.open();
    is_interrupted_in([] { this_task::sleep_for(forever); });
    for (int i = 0; i < 50; ++i) std::this_thread::yield();
    has_ended = true;
    return 0;
  };
}

TEST(a_future_yields_its_value_once) {
  ThreadPoolExecutor pool;
  Future<int> future = pool.submit(one);
  CHECK(future.valid() && future.id() != TaskId());
  CHECK_EQUAL(future.get(), 1);
  CHECK(!future.valid() && future.is_done() && !future.cancel(true) && !future.is_cancelled());
  CHECK_THROWS(std::logic_error, future.get());

  int target = 0;
  CHECK(&pool.submit([&]() -> int& { return target; }).get() == &target);
  Future<void> none;
  CHECK(!none.valid() && none.id() == TaskId());
  CHECK_THROWS(std::logic_error, none.wait());
}

TEST(an_exception_goes_to_the_future_only) {
  Log log;
  ThreadPoolExecutor pool(
      {.core_pool_size = 1,
       .after_execute = [&](const Task& /*task*/, const std::exception_ptr& error) { log.add(error ? "error" : "ok"); },
       .on_error = log.on_error()});
  CHECK_THROWS(std::out_of_range, pool.submit(fails).get());
  pool.await_idle();
  CHECK_EQUAL(log.text(), "ok");
}

TEST(destroying_a_future_neither_waits_nor_cancels) {
  Log log;
  ThreadPoolExecutor pool(single_thread());
  const Occupy busy(pool);
  CHECK(!pool.submit(log.task("ran")).wait_for(1ms));
  busy.release();
  pool.close();
  CHECK_EQUAL(log.text(), "ran");
}

TEST(cancelling_a_queued_task_destroys_its_captures_at_once_and_keeps_its_slot) {
  Log log;
  ThreadPoolExecutor pool(single_thread());
  const Occupy busy(pool);
  Future<void> future = pool.submit([&log, guard = on_destruction(log.task("destroyed"))] { log.add("ran"); });
  CHECK(future.cancel(false) && !future.cancel(true));
  CHECK(future.is_done() && future.is_cancelled() && log.text() == "destroyed" && pool.stats().queue_size == 1);
  CHECK_THROWS(Cancelled, future.get());
  busy.release();
  pool.close();
  CHECK_EQUAL(log.text(), "destroyed");
}

TEST(deviation_5_a_cancelled_future_is_not_done_while_its_task_runs) {
  Log log;
  ThreadPoolExecutor pool(single_thread());
  const Latch may_end;
  Future<void> future = pool.submit([&, guard = on_destruction(log.task("destroyed"))] {
    may_end.wait();
    log.add(this_task::is_interrupted() ? "interrupted" : "ended");
  });
  settle();
  const bool is_cancelled_and_not_done = future.cancel(false) && future.is_cancelled() && !future.wait_for(1ms);
  may_end.open();
  CHECK_THROWS(Cancelled, future.get());
  CHECK(is_cancelled_and_not_done && log.text() == "ended destroyed");
}

TEST(deviation_4_a_task_destroyed_unrun_cancels_its_future) {
  ThreadPoolExecutor discarding(one_worker(synchronous_queue(), discard_policy()));
  const Occupy busy(discarding);
  CHECK_THROWS(Cancelled, discarding.submit(one).get());

  Log log;
  ThreadPoolExecutor hooked({.before_execute = [](const Task& /*task*/) { fails(); }, .on_error = log.on_error()});
  CHECK_THROWS(Cancelled, hooked.submit(one).get());
}

TEST(report_waiters_wake_when_shutdown_now_drops_their_tasks) {
  ThreadPoolExecutor pool(single_thread());
  const Occupy busy(pool);
  Future<int> future = pool.submit(one);
  std::string seen;
  std::jthread waiter([&] { seen = message_of<Cancelled>([&] { future.get(); }); });
  settle();
  pool.shutdown_now();
  waiter.join();
  CHECK_CONTAINS(seen, "cancelled");
}

TEST(try_submit_destroys_a_refused_callable) {
  Log log;
  ThreadPoolExecutor pool;
  pool.shutdown();
  CHECK(!pool.try_submit([guard = on_destruction(log.task("destroyed"))] {}).has_value());
  CHECK(log.text() == "destroyed" && pool.stats().rejected_count == 0);
}

TEST(invoke_all_takes_any_range_and_keeps_its_order) {
  ThreadPoolExecutor pool(fixed_pool(2));
  const auto digits = [](std::vector<Future<int>> futures) {
    std::string text;
    for (Future<int>& future : futures) text += future.is_done() ? std::to_string(future.get()) : "?";
    return text;
  };
  const auto returning = [](int i) { return [owned = std::make_unique<int>(i)] { return *owned; }; };
  CHECK_EQUAL(digits(invoke_all(pool, std::views::iota(0, 4) | std::views::transform(returning))), "0123");
  std::list<decltype(returning(0))> move_only;
  move_only.push_back(returning(7));
  CHECK_EQUAL(digits(invoke_all(pool, move_only)), "7");
  CHECK_EQUAL(digits(invoke_all(pool, std::move(move_only))), "7");
  CHECK_EQUAL(digits(invoke_all(pool, {Function(one), Function([] { return 2; })})), "12");
  CHECK_EQUAL(digits(invoke_all(pool, std::vector<Function>())), "");
  CHECK_THROWS(std::out_of_range, invoke_all(pool, std::vector{one, fails})[1].get());
}

TEST(deviation_5_invoke_all_waits_for_what_it_cancels_on_every_way_out) {
  ThreadPoolExecutor pool(one_worker(bounded_queue(1)));
  std::atomic<bool> has_ended = false;
  const Latch started;
  const auto once_started = [&](int i) {
    if (i > 0) started.wait();
    return i == 0 ? straggler(started, has_ended) : Function(one);
  };
  CHECK_THROWS(RejectedExecution, invoke_all(pool, std::views::iota(0, 3) | std::views::transform(once_started)));
  CHECK(has_ended);

  // Whether or not the straggler gets to start within the time-out, it is not running afterwards.
  pool.await_idle();
  std::atomic<int> running = 0;
  const Function counted = [&] { return ++running, straggler(started, has_ended)(), --running; };
  for (const Duration timeout : {Duration(2ms), Duration(0s)}) {
    CHECK(invoke_all(pool, {counted}, timeout).at(0).is_cancelled() && running == 0);
    pool.await_idle();
  }
}

TEST(deviation_5_invoke_any_returns_the_first_success_after_the_rest_have_ended) {
  ThreadPoolExecutor pool(fixed_pool(3));
  std::atomic<bool> has_ended = false;
  const Latch started;
  CHECK_EQUAL(
      invoke_any(pool, {straggler(started, has_ended), Function(fails), Function([&] { return started.wait(), 9; })}),
      9);
  CHECK(has_ended);
}

TEST(invoke_any_throws_the_last_failure_or_times_out) {
  ThreadPoolExecutor pool(single_thread());
  CHECK_THROWS(std::domain_error,
               invoke_any(pool, {Function(fails), Function([]() -> int { throw std::domain_error(""); })}));
  CHECK_THROWS(TimedOut, invoke_any(pool, std::vector{+[] { this_task::sleep_for(forever); }}, 1ms));
  CHECK_THROWS(std::invalid_argument, invoke_any(pool, std::vector<Function>()));
}

TEST(invoke_any_stops_submitting_after_a_success_on_the_caller) {
  Log log;
  ThreadPoolExecutor pool(one_worker(synchronous_queue(), caller_runs_policy()));
  const Occupy busy(pool);
  invoke_any(pool, std::vector{log.task("first"), log.task("second")});
  CHECK_EQUAL(log.text(), "first");
}

TEST(a_completion_service_hands_out_futures_in_the_order_they_end) {
  ThreadPoolExecutor pool(fixed_pool(2));
  CompletionService<long> service(pool);
  CHECK_THROWS(std::logic_error, service.take());
  CHECK(!service.poll(forever));
  const Latch may_end;
  const TaskId slow = service.submit([may_end] { return may_end.wait(), 1; });
  const TaskId fast = service.submit([] { return 2; });
  Future<long> first = service.take();
  const bool has_nothing_more = service.pending() == 1 && !service.poll() && !service.poll(1ms);
  may_end.open();
  CHECK(has_nothing_more && first.id() == fast && first.get() == 2);
  CHECK(service.take().id() == slow && service.pending() == 0);
}

TEST(dropped_and_cancelled_tasks_arrive_cancelled_and_rejected_ones_do_not_arrive) {
  ThreadPoolExecutor pool(one_worker(bounded_queue(2)));
  const Occupy busy(pool);
  CompletionService<int> service(pool);
  const TaskId removed = service.submit(one);
  service.submit(one);
  CHECK_THROWS(RejectedExecution, service.submit(one));
  CHECK(service.pending() == 2 && pool.remove(removed) && service.take().id() == removed);
  service.cancel_all(false);
  CHECK(service.take().is_cancelled() && service.pending() == 0);
}

TEST(destroying_a_completion_service_cancels_the_rest_and_waits) {
  Log log;
  ThreadPoolExecutor pool(single_thread());
  std::atomic<bool> has_ended = false;
  const Latch started;
  {
    CompletionService<void> service(pool);
    service.submit([&] {
      straggler(started, has_ended)();
      service.submit(log.task("submitted while closing"));
    });
    started.wait();
    service.cancel_all(false);
    service.submit(log.task("queued"));
  }
  CHECK(has_ended);
  pool.close();
  CHECK_EQUAL(log.text(), "");
}

TEST(no_unclaimed_result_outlives_the_call_or_the_future_that_owned_it) {
  ThreadPoolExecutor pool(fixed_pool(2));
  auto shared = std::make_shared<int>();
  const auto copy = [&shared] { return shared; };
  for (int round = 0; round < 3000; ++round) {
    invoke_any(pool, std::vector{copy, copy, copy});
    CHECK_EQUAL(shared.use_count(), 1);
    pool.submit(copy).wait();
    CHECK_EQUAL(shared.use_count(), 1);
  }
}

TEST(invoke_waits_for_a_task_that_the_policy_passed_on_before_throwing) {
  ThreadPoolExecutor overflow(single_thread());
  std::atomic<bool> has_ended = false;
  const Latch started;
  ThreadPoolExecutor pool({.rejection_policy = [&](Task task, Rejection& rejection) {
    overflow.execute(std::move(task));
    started.wait();
    throw RejectedExecution(rejection);
  }});
  pool.shutdown();
  CHECK_THROWS(RejectedExecution, invoke_all(pool, {straggler(started, has_ended)}));
  CHECK(has_ended);
}

TEST(cancel_all_misses_nothing_when_another_runs_in_its_midst) {
  ThreadPoolExecutor pool(fixed_pool(3));
  CompletionService<void> service(pool);
  for (int i = 0; i < 3; ++i) {
    service.submit([&](const std::stop_token& token) {
      const std::stop_callback callback(token, [&] { service.cancel_all(false); });
      this_task::sleep_for(forever);
    });
  }
  settle();
  service.cancel_all(true);
  for (int i = 0; i < 3; ++i) CHECK(service.take().is_cancelled());
}

static_assert(!detail::Yields<std::string (*)(), const std::string&> && detail::Yields<int& (*)(), const int&>);

TEST(destroying_a_future_leaves_alone_a_result_that_its_task_still_owns) {
  ThreadPoolExecutor pool(single_thread());
  const Latch may_end;
  auto result = std::make_shared<int>();
  auto future = pool.submit([&result, guard = on_destruction([may_end] { may_end.wait(); })] { return result; });
  settle();
  future = {};
  const auto owners = result.use_count();
  may_end.open();
  CHECK(owners == 2 && pool.await_idle() && result.use_count() == 1);
}

TEST(invoke_any_refuses_an_empty_callable_even_with_no_time_left) {
  ThreadPoolExecutor pool;
  const std::vector<std::function<int()>> callables{[] { return 1; }, nullptr};
  CHECK_THROWS(std::invalid_argument, invoke_any(pool, callables, 0s));
}

}  // namespace
}  // namespace tpe::testing
