#include <atomic>
#include <stop_token>

#include "tests/unit/helpers.h"

namespace tpe::testing {
namespace {

bool sees_an_interrupt(const std::stop_token& token) { return token.stop_requested() || this_task::is_interrupted(); }

TEST(outside_a_task_nothing_is_interrupted) {
  this_task::interrupt();
  CHECK(!this_task::is_interrupted() && !this_task::clear_interrupt());
  const auto start = std::chrono::steady_clock::now();
  this_task::sleep_for(1ms);
  CHECK(std::chrono::steady_clock::now() - start >= 1ms);
}

TEST(the_flag_can_be_cleared_and_the_token_cannot) {
  ThreadPoolExecutor pool(single_thread());
  pool.submit([](const std::stop_token& token) {
        this_task::interrupt();
        CHECK_THROWS(Interrupted, this_task::sleep_for(1h));
        CHECK(this_task::is_interrupted() && this_task::clear_interrupt());
        CHECK(!this_task::clear_interrupt() && token.stop_requested());
      })
      .get();
}

TEST(an_interrupt_never_reaches_the_next_task) {
  ThreadPoolExecutor pool(single_thread());
  for (int round = 0; round < 1000; ++round) {
    pool.execute([](const std::stop_token& /*token*/) { this_task::interrupt(); });
    Future<bool> cancelled = pool.submit(sees_an_interrupt);
    Future<bool> next = pool.submit(sees_an_interrupt);
    cancelled.cancel(true);
    CHECK(!next.get());
  }
}

TEST(shutdown_and_reconfiguration_spare_a_running_task_even_the_caller) {
  ThreadPoolExecutor pool(fixed_pool(2));
  CHECK(!pool.submit([&](const std::stop_token& token) {
               pool.resize(0, 1);
               pool.shutdown();
               return sees_an_interrupt(token);
             })
             .get());
}

TEST(shutdown_now_runs_stop_callbacks_with_no_lock_held) {
  Log log;
  ThreadPoolExecutor pool(single_thread());
  const Latch stopped;
  pool.execute([&](const std::stop_token& token) {
    const std::stop_callback callback(token, [&] {
      log.add(printed(pool.stats().run_state));
      pool.shutdown_now();
      stopped.open();
    });
    stopped.wait();
  });
  settle();
  pool.shutdown_now();
  pool.close();
  CHECK_EQUAL(log.text(), "stop");
}

TEST(a_task_that_starts_after_shutdown_now_starts_interrupted) {
  const Latch go;
  ThreadPoolExecutor pool({.thread_factory = [go](std::function<void()> body) {
    return std::thread([go, body = std::move(body)] {
      go.wait();
      body();
    });
  }});
  Future<bool> late =
      pool.submit([](const std::stop_token& token) { return token.stop_requested() && this_task::is_interrupted(); });
  pool.shutdown_now();
  go.open();
  CHECK(late.get());
}

TEST(an_interrupt_ends_every_wait_of_the_library) {
  ThreadPoolExecutor other(one_worker(bounded_queue(3), block_policy()));
  const Occupy busy(other);
  Future<void> pending = other.submit(nothing);
  CompletionService<void> service(other);
  service.submit(nothing);
  const std::vector<std::function<void()>> waits{[] { this_task::sleep_for(forever); },
                                                 [&] { pending.get(); },
                                                 [&] { pending.wait_for(1h); },
                                                 [&] { service.take(); },
                                                 [&] { service.poll(1h); },
                                                 [&] { other.await_idle(); },
                                                 [&] { other.await_termination(); },
                                                 [&] { invoke_all(other, std::vector{nothing}); },
                                                 [&] { other.execute(nothing); },
                                                 [&] { invoke_any(other, std::vector{nothing}); }};
  ThreadPoolExecutor pool(single_thread());
  for (const auto& wait : waits) {
    bool was_interrupted = false;
    Future<void> waiter =
        pool.submit([&] { was_interrupted = is_interrupted_in(wait) && this_task::is_interrupted(); });
    settle();
    waiter.cancel(true);
    waiter.wait();
    CHECK(was_interrupted);
  }
  CHECK(pending.valid() && service.pending() == 1);
}

TEST(what_has_already_happened_beats_an_interrupt) {
  ThreadPoolExecutor other(single_thread());
  Future<int> done = other.submit([] { return 3; });
  other.close();
  ThreadPoolExecutor pool(single_thread());
  CHECK(pool.submit([&] {
              this_task::interrupt();
              this_task::sleep_for(0s);
              return done.get() == 3 && other.await_idle() && other.await_termination();
            })
            .get());
}

TEST(a_nested_task_sees_the_outer_interrupt_and_cannot_consume_it) {
  Log log;
  ThreadPoolExecutor pool(one_worker(synchronous_queue(), caller_runs_policy()));
  Future<void> outer = pool.submit([&] {
    pool.execute([] { this_task::interrupt(); });
    log.add(this_task::is_interrupted() ? "leaked" : "clean");
    pool.execute([&](const std::stop_token& token) {
      if (is_interrupted_in([] { this_task::sleep_for(forever); })) log.add("woken");
      eventually([&] { return token.stop_requested(); });
      this_task::clear_interrupt();
      if (this_task::is_interrupted()) log.add("inner");
    });
    if (this_task::is_interrupted()) log.add("outer");
  });
  settle();
  outer.cancel(true);
  outer.wait();
  CHECK_EQUAL(log.text(), "clean woken inner outer");
}

TEST(a_run_does_not_end_until_a_cancel_in_flight_has_delivered) {
  ThreadPoolExecutor pool(single_thread());
  const Latch started;
  const Latch may_end;
  std::stop_token escaped;
  Future<void> future = pool.submit([&](std::stop_token token) {
    escaped = std::move(token);
    started.open();
    may_end.wait();
  });
  started.wait();
  bool was_done = true;
  const std::stop_callback callback(escaped, [&] {
    may_end.open();
    settle();
    was_done = future.is_done();
  });
  future.cancel(true);
  future.wait();
  CHECK(!was_done);
}

}  // namespace
}  // namespace tpe::testing
