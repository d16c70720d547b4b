#include <algorithm>
#include <array>
#include <atomic>
#include <stdexcept>

#include "tests/unit/helpers.h"
#include "tpe/coroutine.h"

namespace tpe::testing {
namespace {

void sleep_until_interrupted() { this_task::sleep_for(forever); }

TEST(a_scope_gives_results_and_joins_with_no_free_worker) {
  ThreadPoolExecutor pool(one_worker());
  const Occupy busy(pool);
  TaskScope scope(pool);
  int number = 0;
  Future<std::unique_ptr<int>> owned = scope.submit([] { return std::make_unique<int>(1); });
  Future<int&> reference = scope.submit([&]() -> int& { return number; });
  Future<int> unwrapped = scope.submit([&pool, two = 2]() -> Future<int> {
    co_await resume_on(pool);
    co_return two;
  });
  Future<int> adopted = scope.adopt(pool.submit([] { return 1; }).then(pool, [](int one) { return one + 2; }));
  CHECK_EQUAL(scope.unfinished(), 4);
  scope.join();
  CHECK(owned.is_done() && reference.is_done() && unwrapped.is_done() && adopted.is_done());
  CHECK(*owned.get() == 1 && &reference.get() == &number && unwrapped.get() == 2 && adopted.get() == 3);
  CHECK_THROWS(std::invalid_argument, TaskScope(pool, 0));
  CHECK_THROWS(std::invalid_argument, scope.submit(std::function<void()>()));
  CHECK_THROWS(std::logic_error, scope.adopt(Future<int>()));
}

int fibonacci_in_scopes(ThreadPoolExecutor& pool, int n) {
  if (n < 2) return n;
  TaskScope scope(pool);
  Future<int> first = scope.submit([&] { return fibonacci_in_scopes(pool, n - 1); });
  Future<int> second = scope.submit([&] { return fibonacci_in_scopes(pool, n - 2); });
  scope.join();
  return first.get() + second.get();
}

TEST(scopes_nest_on_any_pool) {
  for (const int threads : {1, 3}) {
    ThreadPoolExecutor pool(fixed_pool(threads));
    CHECK_EQUAL(pool.submit([&] { return fibonacci_in_scopes(pool, 15); }).get(), 610);
  }
}

TEST(the_destructor_interrupts_and_waits_even_after_a_quiet_cancel) {
  ThreadPoolExecutor pool(fixed_pool(2));
  Scheduler timers(pool);
  int gone = 0;
  Future<void> timer;
  {
    TaskScope scope(pool);
    const Latch started;
    Future<void> sleeper = scope.adopt(pool.submit([started, capture = on_destruction([&] { ++gone; })] {
                                             started.open();
                                             sleep_until_interrupted();
                                           })
                                           .then(pool, nothing));
    timer = scope.adopt(timers.after(1h));
    started.wait();
    sleeper.cancel(false);
  }
  CHECK(gone == 1 && timer.is_done() && timer.is_cancelled() && timers.pending() == 0);
}

TEST(the_first_failure_is_rethrown_and_later_ones_go_to_on_error) {
  for (Options& options : std::array{fixed_pool(3), server_pool(3, 10)}) {
    Log errors;
    options.on_error = errors.on_error();
    ThreadPoolExecutor pool(std::move(options));
    {
      TaskScope scope(pool);
      const Latch first_started;
      const Latch second_started;
      scope.submit([=] { first_started.open(), sleep_until_interrupted(); });
      scope.submit([=] {
        second_started.open();
        if (is_interrupted_in(sleep_until_interrupted)) throw std::range_error("later");
      });
      first_started.wait(), second_started.wait();
      scope.submit([] { throw std::domain_error("first"); });
      CHECK_THROWS(std::domain_error, scope.join());
      CHECK(scope.submit(fail).is_cancelled());
    }
    pool.close();
    CHECK_EQUAL(errors.text(), "later");
  }
}

TEST(a_failure_that_nobody_sees_is_reported) {
  Log errors;
  ThreadPoolExecutor pool({.core_pool_size = 1, .on_error = errors.on_error()});
  TaskScope(pool).submit(fail).wait();
  CHECK_EQUAL(errors.text(), "failed");
  CHECK_THROWS(std::runtime_error, TaskScope(pool).submit(fail).get());
  CHECK_EQUAL(errors.text(), "failed");
}

TEST(a_scope_that_keeps_going_leaves_each_failure_to_its_future) {
  Log errors;
  ThreadPoolExecutor pool({.core_pool_size = 1, .on_error = errors.on_error()});
  TaskScope scope(pool, unlimited, OnFailure::keep_going);
  scope.submit(fail);
  Future<void> read = scope.submit([] { throw std::domain_error("read"); });
  Future<int> fine = scope.submit([] { return 1; });
  scope.join();
  CHECK_THROWS(std::domain_error, read.get());
  CHECK(fine.get() == 1 && errors.text() == "failed");
}

TEST(the_limit_holds_back_an_outsider_and_sheds_for_try_submit) {
  ThreadPoolExecutor pool(fixed_pool(4));
  TaskScope scope(pool, 2);
  std::atomic<int> runs = 0;
  std::size_t most = 0;
  for (int i = 0; i < 2000; ++i) {
    scope.submit([&] { ++runs; });
    most = std::max(most, scope.unfinished());
  }
  scope.join();
  CHECK(runs == 2000 && most <= 2);

  Promise<void> gate;
  Future<void> held = scope.submit([&] { return gate.future(); });
  for (int i = 0; i < 200; ++i) scope.try_submit(nothing).value().get();
  Promise<void> other_gate;
  scope.adopt(other_gate.future());
  CHECK(!scope.try_submit(fail));
}

TEST(a_task_of_the_scope_never_deadlocks_on_the_limit) {
  ThreadPoolExecutor pool(one_worker());
  Scheduler timers(pool);
  std::atomic<int> runs = 0;
  std::function<void(int)> chain;
  TaskScope scope(pool, 1);
  chain = [&](int left) {
    ++runs;
    if (left > 1) scope.submit([&, left] { chain(left - 1); });
  };
  scope.submit([&] { chain(100'000); });
  scope.submit([&]() -> Future<void> {
    co_await timers.after(100us);
    chain(2);
  });
  scope.submit([&] {
    TaskScope inner(pool);
    inner.submit([&] { chain(2); });
    inner.join();
  });
  scope.join();
  Promise<void> gate;
  scope.adopt(gate.future().then(pool, [&] { chain(2); }));
  gate.set_value();
  scope.join();
  CHECK_EQUAL(runs.load(), 100'006);
  CHECK_THROWS(std::logic_error, scope.submit([&] { scope.join(); }).get());
}

TEST(what_a_submitter_runs_at_the_limit_does_not_pile_up_in_the_queue) {
  ThreadPoolExecutor pool(one_worker(bounded_queue(20)));
  const Occupy busy(pool);
  TaskScope scope(pool, 8);
  int runs = 0;
  for (int i = 0; i < 1000; ++i) scope.submit([&] { ++runs; });
  scope.join();
  CHECK_EQUAL(runs, 1000);
}

TEST(close_refuses_outsiders_and_lets_its_own_work_finish) {
  ThreadPoolExecutor pool(fixed_pool(2));
  Scheduler timers(pool);
  TaskScope scope(pool);
  Promise<void> gate;
  Future<int> request = scope.submit([&]() -> Future<int> {
    co_await gate.future();
    co_await timers.after(100us);
    co_return co_await scope.submit([] { return 7; });
  });
  const std::jthread opener([&] {
    eventually([&] { return !scope.try_submit(nothing); });
    gate.set_value();
  });
  CHECK(scope.close(1h));
  CHECK_EQUAL(request.get(), 7);
  CHECK(reason_for_rejecting([&] { scope.submit(nothing); }) == RejectReason::shut_down);
  CHECK(scope.adopt(timers.after(1h)).is_done());
}

TEST(close_cancels_what_outlasts_the_grace) {
  ThreadPoolExecutor pool(one_worker());
  TaskScope scope(pool);
  Future<void> sleeper = scope.submit(sleep_until_interrupted);
  CHECK(!scope.close(1ms) && sleeper.is_done() && sleeper.is_cancelled());
}

TEST(a_refusal_goes_to_the_caller_and_a_dropped_piece_to_the_joiner) {
  auto pool = std::make_unique<ThreadPoolExecutor>(one_worker(synchronous_queue()));
  TaskScope refused(*pool);
  TaskScope dropped(*pool);
  TaskScope orphaned(*pool);
  {
    const Occupy busy(*pool);
    CHECK_THROWS(RejectedExecution, refused.submit(fail));
    CHECK_THROWS(RejectedExecution, refused.submit([] { return Promise<void>().future(); }));
    CHECK(!refused.try_submit(fail));
    refused.join();
    pool->set_rejection_policy(discard_policy());
    CHECK(dropped.submit(fail).is_cancelled());
    CHECK_THROWS(Cancelled, dropped.join());
  }
  pool.reset();
  CHECK(orphaned.submit(fail).is_cancelled());
  CHECK_THROWS(Cancelled, orphaned.join());
}

TEST(a_coroutine_awaits_its_scope_and_a_cancel_reaches_the_pieces) {
  ThreadPoolExecutor pool(one_worker());
  const Latch started;
  bool has_stopped = false;
  const auto fan_out = [&](std::function<void()> piece) -> Future<void> {
    co_await resume_on(pool);
    TaskScope scope(pool);
    scope.submit(std::move(piece));
    co_await scope.join_async();
  };
  fan_out(nothing).get();
  CHECK_THROWS(std::runtime_error, fan_out(fail).get());
  Future<void> cancelled = fan_out([&] { started.open(), has_stopped = is_interrupted_in(sleep_until_interrupted); });
  started.wait();
  cancelled.cancel(false);
  CHECK_THROWS(Cancelled, cancelled.get());
  CHECK(has_stopped);
}

TEST(an_interrupted_join_stops_the_pieces_first) {
  ThreadPoolExecutor pool(fixed_pool(2));
  const Latch started;
  bool has_stopped = false;
  bool had_stopped_by_then = false;
  Future<void> owner = pool.submit([&] {
    TaskScope scope(pool);
    scope.submit([&] { started.open(), has_stopped = is_interrupted_in(sleep_until_interrupted); });
    started.wait();
    this_task::interrupt();
    had_stopped_by_then = is_interrupted_in([&] { scope.join(); }) && has_stopped;
  });
  owner.get();
  CHECK(had_stopped_by_then);
}

TEST(the_result_of_a_dropped_future_is_gone_by_the_join) {
  ThreadPoolExecutor pool(fixed_pool(2));
  for (int i = 0; i < 300; ++i) {
    bool is_gone = false;
    TaskScope scope(pool);
    scope.submit([&] { return on_destruction([&] { is_gone = true; }); });
    CHECK(scope.close(1h) && is_gone);
  }
}

}  // namespace
}  // namespace tpe::testing
