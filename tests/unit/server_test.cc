// The options for servers, on real threads. The audit searches their races.
#include <algorithm>
#include <atomic>
#include <random>

#include "src/scenario/options_for.h"
#include "tests/unit/helpers.h"

namespace tpe::testing {
namespace {

Options with(Options options, const std::function<void(Options&)>& change) {
  change(options);
  return options;
}

// ---- threads_first ----

TEST(report_the_maximum_is_used_before_the_queue_and_saturation_is_exact) {
  for (const int capacity : {0, 2}) {
    ThreadPoolExecutor pool(server_pool(3, capacity));
    const Occupy first(pool);
    const Occupy second(pool);
    const Occupy third(pool);
    for (int i = 0; i < capacity; ++i) pool.execute(nothing);
    CHECK_EQUAL(reason_for_rejecting([&] { pool.execute(nothing); }), RejectReason::saturated);
    CHECK(pool.stats().pool_size == 3 && std::cmp_equal(pool.stats().queue_size, capacity) &&
          pool.queue_capacity() == capacity);
  }
}

TEST(report_tasks_that_come_one_at_a_time_get_one_thread_and_are_never_rejected) {
  for (const int maximum : {1, 500}) {
    ThreadPoolExecutor pool(with(server_pool(maximum, 0), [maximum](Options& o) { o.core_pool_size = maximum; }));
    for (int i = 0; i < 2000; ++i)
      i % 2 == 0 ? pool.submit(nothing).get() : (pool.execute(nothing), void(pool.await_idle()));
    CHECK_EQUAL(pool.stats().largest_pool_size, 1);
  }
}

TEST(report_idle_workers_take_a_whole_burst_whatever_the_queue_holds) {
  ThreadPoolExecutor pool(with(server_pool(4, 1), [](Options& o) { o.core_pool_size = 4; }));
  pool.prestart_all_core_threads();
  for (int round = 0; round < 50; ++round) {
    const Latch go;
    int accepted = 0;
    for (int i = 0; i < 6; ++i) accepted += pool.try_execute([go] { go.wait(); }) ? 1 : 0;
    go.open();
    CHECK(pool.await_idle() && accepted == 5);
  }
}

TEST(with_no_thread_to_be_had_a_task_waits_only_if_the_queue_has_room) {
  Log log;
  ThreadPoolExecutor pool(with(server_pool(8, 1), [&](Options& o) { o.on_error = log.on_error(); }));
  const Occupy busy(pool);
  pool.set_thread_factory(no_thread);
  pool.execute(nothing);
  CHECK_EQUAL(reason_for_rejecting([&] { pool.execute(nothing); }), RejectReason::no_thread);
  CHECK_CONTAINS(log.text(), "a task is left to the other workers");
}

TEST(a_full_pool_that_has_lost_its_workers_tries_to_start_one_for_each_task_that_it_refuses) {
  Log errors;
  Log log;
  ThreadPoolExecutor pool(with(server_pool(1, 2), [&](Options& o) {
    o.keep_worker_on_error = false;
    o.on_error = errors.on_error();
  }));
  const Latch go;
  pool.execute([go] { go.wait(), fail(); });
  pool.execute(log.task("first"));
  pool.execute(log.task("second"));
  pool.set_queue_capacity(1);
  pool.set_thread_factory(no_thread);
  go.open();
  await_other_threads_asleep();
  CHECK_CONTAINS(errors.text(), "queued tasks have no worker");
  CHECK_EQUAL(reason_for_rejecting([&] { pool.execute(nothing); }), RejectReason::no_thread);

  pool.set_thread_factory(default_thread_factory());
  CHECK(!pool.try_execute(nothing));
  await_other_threads_asleep();
  CHECK_EQUAL(log.text(), "first second");
}

// ---- drain ----

void walk(ThreadPoolExecutor& pool, std::atomic<int>& visited, int depth) {
  ++visited;
  for (int i = 0; i < 2 && depth > 0; ++i) pool.execute([&, depth] { walk(pool, visited, depth - 1); });
}

TEST(report_a_draining_destructor_runs_the_subtasks_of_running_tasks) {
  for (const Growth growth : {Growth::queue_first, Growth::threads_first}) {
    std::atomic<int> visited = 0;
    {
      ThreadPoolExecutor pool({.core_pool_size = 2,
                               .maximum_pool_size = 8,
                               .queue = bounded_queue(100),
                               .rejection_policy = caller_runs_policy(),
                               .growth = growth,
                               .drain_on_destruction = true});
      pool.execute([&] {
        eventually([&] { return pool.is_shutdown(); });
        walk(pool, visited, 10);
      });
    }
    CHECK_EQUAL(visited.load(), 2047);
  }
}

TEST(drain_rejects_other_callers_and_a_shutdown_before_it_stands) {
  ThreadPoolExecutor pool(single_thread());
  ThreadPoolExecutor other(single_thread());
  CHECK(!pool.running_in_this_thread() && !other.submit([&] { return pool.running_in_this_thread(); }).get());
  Future<bool> inside = pool.submit([&] {
    pool.drain();  // which here only begins
    return pool.running_in_this_thread() && pool.try_execute(nothing) &&
           !other.submit([&] { return pool.try_execute(nothing); }).get();
  });
  CHECK(inside.get() && !pool.try_execute(nothing));
  CHECK(!other.submit([&] { return other.shutdown(), other.drain(), other.try_execute(nothing); }).get());
}

// ---- Errors ----

TEST(report_an_exception_that_nobody_collects_goes_to_on_error_once) {
  Log log;
  Future<void> outlives_the_pool;
  {
    ThreadPoolExecutor pool(with(server_pool(1, 9), [&](Options& o) { o.on_error = log.on_error(); }));
    CHECK_THROWS(std::runtime_error, pool.submit(fail).get());
    CHECK_EQUAL(invoke_any(pool, std::vector<std::function<int()>>{[] { return fail(), 0; }, [] { return 1; }}), 1);
    pool.await_idle();
    CHECK_EQUAL(log.text(), "");
    pool.submit(fail).wait();
    const Occupy busy(pool);
    pool.submit(fail);
    outlives_the_pool = pool.submit(fail);
  }
  CHECK_EQUAL(log.text(), "failed failed");
  outlives_the_pool = {};
  CHECK_EQUAL(log.text(), "failed failed failed");
}

TEST(report_a_worker_is_set_up_once_and_outlives_the_tasks_that_throw) {
  Log log;
  ThreadPoolExecutor pool({.core_pool_size = 1,
                           .on_error = log.on_error(),
                           .keep_worker_on_error = true,
                           .on_thread_start = log.task("start"),
                           .on_thread_stop = [&] { log.add("stop"), fail(); }});
  for (int i = 0; i < 2; ++i) pool.execute(fail);
  pool.close();
  CHECK_EQUAL(log.text(), "start failed failed stop failed");
}

TEST(a_set_up_that_throws_is_a_thread_that_could_not_be_started) {
  for (const Growth growth : {Growth::queue_first, Growth::threads_first}) {
    Log log;
    std::atomic<int> attempts = 0;
    ThreadPoolExecutor pool({.growth = growth,
                             .on_thread_start = [&] { ++attempts, throw std::bad_alloc(); },
                             .on_thread_stop = log.task("stop")});
    CHECK_CONTAINS(message_of<RejectedExecution>([&] { pool.execute(log.task("ran")); }),
                   "no_thread: no thread could be started (std::bad_alloc)");
    pool.close();
    CHECK(log.text().empty() && attempts <= 2);
  }
}

// ---- The queue ----

TEST(report_a_cancelled_task_gives_up_its_slot_at_once) {
  for (const model::Order order : {model::Order::fifo, model::Order::lifo, model::Order::priority, model::Order::any}) {
    ThreadPoolExecutor pool(
        {.core_pool_size = 1, .queue = audit::queue_for({.order = order, .capacity = 2}), .remove_on_cancel = true});
    const Occupy busy(pool);
    Future<int> kept = pool.submit([] { return 1; });
    for (int i = 0; i < 1000; ++i) CHECK(pool.submit(nothing).cancel(false));
    CHECK(pool.stats().queue_size == 1 && pool.stats().task_count == 2);
    busy.release();
    CHECK_EQUAL(kept.get(), 1);
  }
}

TEST(cancels_and_removals_in_any_order_leave_the_rest_in_theirs) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  ThreadPoolExecutor pool({.core_pool_size = 1, .remove_on_cancel = true});
  const Occupy busy(pool);
  std::vector<Future<void>> queued;
  for (int step = 0; step < 5000; ++step) {
    if (queued.empty() || random() % 100 < (step / 1000 % 2 == 0 ? 70U : 35U)) {
      queued.push_back(pool.submit(nothing));
      continue;
    }
    const auto chosen = queued.begin() + static_cast<std::ptrdiff_t>(random() % queued.size());
    CHECK(random() % 2 == 0 ? chosen->cancel(false) : pool.remove(chosen->id()));
    queued.erase(chosen);
    CHECK_EQUAL(pool.stats().queue_size, queued.size());
  }
  CHECK(std::ranges::equal(pool.shutdown_now(), queued, {}, &Task::id, &Future<void>::id));
}

TEST(report_the_capacity_can_change_while_the_pool_runs) {
  for (const Growth growth : {Growth::queue_first, Growth::threads_first}) {
    for (const auto queue : {&bounded_queue, &lifo_queue}) {
      ThreadPoolExecutor pool(
          {.core_pool_size = 1, .queue = queue(1), .rejection_policy = block_policy(), .growth = growth});
      const Occupy busy(pool);
      pool.execute(nothing);
      std::jthread blocked([&] { pool.execute(nothing); });
      settle();
      pool.set_queue_capacity(2);
      blocked.join();
      pool.set_queue_capacity(1);
      CHECK(pool.queue_capacity() == 1 && pool.stats().queue_size == 2 && !pool.try_execute(nothing));
      pool.set_queue_capacity(unlimited);
      CHECK(pool.queue_capacity() == unlimited && pool.try_execute(nothing));
    }
  }
}

void let_pass(std::chrono::nanoseconds length) {
  const auto end = std::chrono::steady_clock::now() + length;
  eventually([end] { return std::chrono::steady_clock::now() > end; });
}

// Its one worker is held up in its first task, or in that task's expiry, until `go` opens.
TEST(report_a_task_that_has_waited_too_long_does_not_start) {
  Log log;
  const Latch go;
  std::vector<TaskId> expired;
  ThreadPoolExecutor pool(
      {.core_pool_size = 1, .on_error = log.on_error(), .max_queue_time = 1ms, .on_expired = [&](Task task) {
         go.wait(), expired.push_back(task.id()), fail();
       }});
  pool.execute([go] { go.wait(); });
  Future<void> late = pool.submit(log.task("ran"));
  let_pass(2ms);
  go.open();
  pool.await_idle();
  CHECK(late.is_cancelled() && expired.back() == late.id() && log.text().ends_with("failed"));
  CHECK(pool.metrics().expired_count == expired.size() && pool.stats().task_count == 2 - expired.size());

  ThreadPoolExecutor patient({.max_queue_time = 24h});
  CHECK_EQUAL(patient.submit([] { return 1; }).get(), 1);
}

// ---- decorate ----

thread_local int context = 0;

Task carry_context(Task task) {
  return [carried = context, task = std::move(task)]() mutable { context = carried, task(); };
}

TEST(a_decorated_task_keeps_its_id_priority_future_and_stop_token) {
  ThreadPoolExecutor pool(
      {.core_pool_size = 1, .queue = prioritized_queue(), .remove_on_cancel = true, .decorate = carry_context});
  context = 7;
  CHECK_EQUAL(pool.submit([] { return context; }).get(), 7);
  const Latch started;
  Future<void> running = pool.submit([started](const std::stop_token& stop) {
    started.open();
    eventually([&] { return stop.stop_requested(); });
  });
  started.wait();
  CHECK(pool.submit(nothing).cancel(false) && pool.stats().queue_size == 0);
  CHECK(running.cancel(true));
  const Occupy busy(pool);
  const Future<void> queued = pool.submit(nothing, {5});
  std::vector<Task> unrun = pool.shutdown_now();
  CHECK(unrun.at(0).id() == queued.id() && unrun[0].priority().value == 5);
  unrun.clear();
  CHECK(queued.is_cancelled());
}

TEST(a_task_is_left_as_it_was_if_its_decorator_fails_or_try_execute_refuses) {
  Log log;
  for (const auto decorate : {+[](Task) { return fail(), Task(); }, +[](Task) { return Task(); }}) {
    ThreadPoolExecutor pool({.on_error = log.on_error(), .decorate = decorate});
    CHECK_EQUAL(pool.submit([] { return 1; }).get(), 1);
  }
  CHECK_EQUAL(log.text(), "failed tpe: decorate returned an empty task");

  ThreadPoolExecutor pool({.decorate = carry_context});
  pool.shutdown();
  Task task(nothing);
  context = 1;
  CHECK(!pool.try_execute(std::move(task)));
  context = 2;
  task();  // NOLINT(bugprone-use-after-move): moved only on success
  CHECK_EQUAL(context, 2);
}

TEST(bad_values_name_their_option) {
  const auto refusal = [](auto action) { return message_of<std::invalid_argument>(action); };
  CHECK_CONTAINS(refusal([] { server_pool(1, -1); }), "queue_capacity");
  CHECK_CONTAINS(refusal([] { ThreadPoolExecutor(server_pool(0, 1)); }), "maximum_pool_size");
  for (const Duration limit : {Duration(-1s), Duration(), Duration(25h)}) {
    CHECK_CONTAINS(refusal([limit] { ThreadPoolExecutor({.max_queue_time = limit}); }), "max_queue_time");
  }
  CHECK_CONTAINS(refusal([] { ThreadPoolExecutor().set_queue_capacity(0); }), "capacity");
  CHECK_CONTAINS(refusal([] { ThreadPoolExecutor(cached_pool()).set_queue_capacity(1); }), "synchronous");
}

}  // namespace
}  // namespace tpe::testing
