// Shutting down, waiting, closing and destroying, also from inside the pool.
#include <atomic>

#include "tests/unit/helpers.h"

namespace tpe::testing {
namespace {

TEST(shutdown_runs_what_is_queued_and_rejects_the_rest) {
  Log log;
  ThreadPoolExecutor pool({.core_pool_size = 1, .terminated = log.task("terminated")});
  const Occupy busy(pool);
  pool.execute([&] { log.add(this_task::is_interrupted() ? "interrupted" : "queued"); });
  CHECK(!pool.is_shutdown() && !pool.is_terminating());
  pool.shutdown();
  CHECK(pool.is_shutdown() && pool.is_terminating() && !pool.is_terminated());
  CHECK(!pool.try_execute(nothing) && !pool.await_termination(0s) && !pool.await_termination(1ms));
  busy.release();
  CHECK(pool.await_termination() && pool.is_terminated() && !pool.is_terminating());
  CHECK(pool.shutdown_now().empty());
  pool.shutdown();
  CHECK_EQUAL(log.text(), "queued terminated");
  CHECK_EQUAL(printed(pool.stats()), printed(Stats{RunState::terminated, 0, 0, 1, 0, 2, 2, 0}));
}

TEST(the_terminated_hook_runs_in_tidying_and_may_call_the_pool) {
  std::string seen;
  ThreadPoolExecutor pool({.terminated = [&] {
    pool.close();
    seen = printed(pool.stats().run_state) + (pool.await_termination() || !pool.close(1h).empty() ? "?" : "");
    seen += message_of<std::logic_error>([&] { pool.await_idle(); });
  }});
  pool.shutdown();
  CHECK_CONTAINS(seen, "tidyingtpe: await_idle inside");
}

TEST(deviation_1_a_worker_reserved_before_shutdown_is_kept) {
  Log log;
  ThreadPoolExecutor pool({.core_pool_size = 1, .thread_factory = [&](std::function<void()> body) {
                             pool.execute(log.task("B"));
                             pool.shutdown();
                             return std::thread(std::move(body));
                           }});
  pool.execute(log.task("A"));
  pool.await_termination();
  CHECK_EQUAL(log.text(), "A B");
}

TEST(a_worker_reserved_before_shutdown_now_is_turned_away_and_joined) {
  Log log;
  ThreadPoolExecutor pool({.core_pool_size = 1, .thread_factory = [&](std::function<void()> body) {
                             pool.shutdown_now();
                             return std::thread([&log, body = std::move(body)] {
                               body();
                               log.add("left");
                             });
                           }});
  CHECK_EQUAL(reason_for_rejecting([&] { pool.execute(log.task("A")); }), RejectReason::shut_down);
  CHECK(log.text() == "left" && pool.is_terminated());
}

TEST(every_caller_of_close_returns_after_thread_local_destructors) {
  std::atomic<int> destroyed = 0;
  ThreadPoolExecutor pool(fixed_pool(3));
  const Latch may_exit;
  for (int i = 0; i < 3; ++i) {
    pool.execute([&] {
      thread_local const auto guard = on_destruction([&] {
        may_exit.wait();
        pool.close();  // from its own thread, even now
        ++destroyed;
      });
    });
  }
  Log log;
  const auto close = [&] {
    pool.close();
    log.add(std::to_string(destroyed));
  };
  {
    const std::jthread first(close);
    const std::jthread second(close);
    settle();
    may_exit.open();
  }
  CHECK_EQUAL(log.text(), "3 3");
}

TEST(close_with_grace_stops_only_once_the_grace_has_passed) {
  ThreadPoolExecutor patient(single_thread());
  Future<void> finished = patient.submit(nothing);
  CHECK(patient.close(forever).empty() && !finished.is_cancelled());

  ThreadPoolExecutor pool(single_thread());
  Future<void> sleeper = pool.submit([] { this_task::sleep_for(forever); });
  Future<int> queued = pool.submit([] { return 5; });
  std::vector<Task> unrun = pool.close(1ms);
  CHECK(pool.is_terminated() && unrun.size() == 1);
  CHECK_THROWS(Interrupted, sleeper.get());
  unrun[0]();
  CHECK_EQUAL(queued.get(), 5);
}

TEST(close_ignores_interrupts) {
  ThreadPoolExecutor outer(single_thread());
  ThreadPoolExecutor inner(single_thread());
  const Occupy busy(inner);
  Future<bool> closed = outer.submit([&] {
    this_task::interrupt();
    inner.close();
    return inner.is_terminated() && this_task::is_interrupted();
  });
  settle();
  busy.release();
  CHECK(closed.get());
}

TEST(report_a_task_may_drop_the_last_reference_to_its_pool) {
  Log log;
  const Latch terminated;
  const Latch go;
  {
    const auto pool = std::make_shared<ThreadPoolExecutor>(
        Options{.core_pool_size = 1, .terminated = [terminated] { terminated.open(); }});
    pool->execute([pool, go] { go.wait(); });
    pool->execute(log.task("queued"));
  }
  go.open();
  terminated.wait();
  CHECK_EQUAL(log.text(), "queued");
  settle();  // its thread is detached
}

TEST(on_its_own_thread_the_pool_does_not_wait_for_itself) {
  Log log;
  ThreadPoolExecutor pool(single_thread());
  const Occupy busy(pool);
  Future<bool> inside = pool.submit([&] {
    CHECK_THROWS(std::logic_error, pool.await_idle());
    return pool.close(0s).empty() && !pool.await_termination() && pool.is_shutdown() && !this_task::is_interrupted();
  });
  pool.execute(log.task("queued"));
  busy.release();
  CHECK(inside.get());
  pool.close();
  CHECK_EQUAL(log.text(), "queued");
}

TEST(tasks_may_call_the_pool_while_its_destructor_waits) {
  std::string seen;
  {
    ThreadPoolExecutor pool(single_thread());
    pool.execute([&] {
      eventually([&] { return pool.is_shutdown(); });
      seen = printed(reason_for_rejecting([&] { pool.execute(nothing); }));
    });
  }
  CHECK_EQUAL(seen, "shut_down");
}

// It takes the sanitizers to see a late touch of the pool.
TEST(a_task_may_have_the_pool_destroyed_before_its_execute_returns) {
  int accepted = 0;
  for (int round = 0; round < 300; ++round) {
    auto pool = std::make_unique<ThreadPoolExecutor>(single_thread());
    if (round % 2 == 0) pool->prestart_core_thread();
    const Latch ran;
    const std::jthread submitter(
        [&, submit_to = pool.get()] { accepted += submit_to->try_execute([ran] { ran.open(); }) ? 1 : 0; });
    ran.wait();
    pool.reset();
  }
  CHECK_EQUAL(accepted, 300);
}

TEST(report_ten_thousand_rounds_of_create_and_destroy_finish) {
  std::atomic<int> ran = 0;
  for (int round = 0; round < 10'000; ++round) {
    ThreadPoolExecutor pool(single_thread());
    for (int i = 0; i < round % 3; ++i) pool.execute([&ran] { ++ran; });
  }
  CHECK_EQUAL(ran.load(), 9999);
}

TEST(await_idle_waits_for_tasks_that_tasks_submit_and_leaves_the_pool_open) {
  ThreadPoolExecutor pool(fixed_pool(2));
  CHECK(pool.await_idle(0s));
  std::atomic<int> leaves = 0;
  std::function<void(int)> fan_out = [&](int depth) {
    if (depth == 0) ++leaves;
    for (int i = 0; i < 2 && depth > 0; ++i) pool.execute([&, depth] { fan_out(depth - 1); });
  };
  for (int round = 1; round <= 20; ++round) {
    fan_out(6);
    CHECK(pool.await_idle() && leaves == 64 * round && pool.stats().active_count == 0);
  }
  const Occupy busy(pool);
  CHECK(!pool.await_idle(0s) && !pool.await_idle(-1s) && !pool.await_idle(1ms));
}

TEST(report_captures_are_released_before_the_worker_waits) {
  ThreadPoolExecutor pool(single_thread());
  const auto shared = std::make_shared<int>();
  for (int i = 0; i < 2; ++i) {  // as a first task, then from the queue
    pool.execute([shared] {});
    pool.await_idle();
    CHECK_EQUAL(shared.use_count(), 1);
  }
}

TEST(report_a_destructor_may_call_the_pool_however_its_task_ends) {
  Log log;
  ThreadPoolExecutor pool(one_worker(bounded_queue(1), discard_oldest_policy()));
  const auto noisy = [&](const std::string& how) {
    return [guard = on_destruction([&, how] {
              pool.resize(1, 1);
              pool.purge_cancelled();
              log.add(how + ":" + printed(pool.stats().run_state));
            })] {};
  };
  pool.execute(noisy("ran"));
  pool.await_idle();
  const Occupy busy(pool);
  CHECK(pool.remove(pool.submit(noisy("removed")).id()));
  pool.submit(noisy("cancelled")).cancel(false);
  pool.execute(noisy("dropped"));
  pool.execute(noisy("drained"));
  pool.shutdown_now();
  pool.execute(noisy("rejected"));
  CHECK_EQUAL(log.text(), "ran:running removed:running cancelled:running dropped:running drained:stop rejected:stop");
}

TEST(a_removed_task_keeps_the_pool_from_idleness_until_it_is_destroyed_but_does_not_wait_for_itself) {
  ThreadPoolExecutor pool(single_thread());
  const Occupy busy(pool);
  bool idle_for_others = true;
  bool idle_for_itself = false;
  Task task([guard = on_destruction([&] {
               busy.release();
               settle();
               std::jthread([&] { idle_for_others = pool.await_idle(0s); }).join();
               idle_for_itself = pool.await_idle();
             })] {});
  const TaskId id = task.id();
  pool.execute(std::move(task));
  CHECK(pool.remove(id) && !idle_for_others && idle_for_itself);
}

TEST(report_a_huge_time_out_waits_without_spinning) {
  ThreadPoolExecutor pool({.core_pool_size = 0, .keep_alive = std::chrono::hours::max()});
  const Occupy busy(pool);
  Future<void> future = pool.submit(nothing);
  std::atomic<int> succeeded = 0;
  {
    const std::jthread idle([&] { succeeded += pool.await_idle(std::chrono::hours::max()) ? 1 : 0; });
    const std::jthread done([&] { succeeded += future.wait_for(std::chrono::years(290)) ? 1 : 0; });
    settle();  // would not return if either spun
    busy.release();
  }
  settle();
  CHECK(succeeded == 2 && pool.stats().pool_size == 1);
}

}  // namespace
}  // namespace tpe::testing
