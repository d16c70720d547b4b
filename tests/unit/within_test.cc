#include <stdexcept>

#include "tests/unit/helpers.h"
#include "tpe/coroutine.h"

namespace tpe::testing {
namespace {

TEST(a_limit_that_is_not_reached_gives_the_outcome_and_leaves_no_timer) {
  ThreadPoolExecutor pool(fixed_pool(2));
  Scheduler timers(pool);
  for (int i = 0; i < 300; ++i) {
    CHECK_EQUAL(*timers.within(1h, pool.submit([i] { return std::make_unique<int>(i); })).get(), i);
    CHECK_EQUAL(timers.pending(), 0);
  }
  CHECK_EQUAL(message_of<std::runtime_error>([&] { timers.within(forever, pool.submit(fail)).get(); }), "failed");
  Promise<int> promise;
  Future<int> limited = timers.within(1h, promise.future());
  CHECK(timers.pending() == 1 && limited.cancel(false) && promise.is_cancelled() && timers.pending() == 0);
}

TEST(a_limit_needs_no_worker_even_if_the_policy_holds_up_the_timers) {
  ThreadPoolExecutor pool(one_worker(bounded_queue(1), block_policy()));
  Scheduler timers(pool);
  const Occupy busy(pool);
  Future<void> queued = pool.submit(fail);
  timers.after(0s);
  CHECK_THROWS(TimedOut, timers.within(1ms, std::move(queued)).get());
}

TEST(a_limit_interrupts_the_work_and_waits_for_it) {
  ThreadPoolExecutor pool(one_worker());
  Scheduler timers(pool);
  const Latch started;
  bool has_stopped = false;
  const auto work = [&]() -> Future<void> {
    co_await resume_on(pool);
    started.open();
    has_stopped = is_interrupted_in([] { this_task::sleep_for(forever); });
  };
  Future<void> running = work();
  started.wait();
  CHECK_THROWS(TimedOut, timers.within(-1s, std::move(running)).get());
  CHECK(has_stopped);
}

TEST(a_scheduler_that_is_destroyed_cancels_what_it_limits) {
  ThreadPoolExecutor pool(one_worker());
  Promise<int> promise;
  Future<int> limited = Scheduler(pool).within(1h, promise.future());
  CHECK(limited.is_done() && limited.is_cancelled() && promise.is_cancelled());
}

}  // namespace
}  // namespace tpe::testing
