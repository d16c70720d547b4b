#include "tests/check/compose/programs.h"
#include "tpe/coroutine.h"

namespace tpe::testing {
namespace {

// The capture is a parameter, and so lives as long as the frame.
template <class Capture>
Future<void> hop(ThreadPoolExecutor& pool, bool& arrived, Capture /*capture*/) {
  co_await resume_on(pool);
  arrived = true;
}

template <class Capture>
Future<int> add_one(Future<int> input, Capture /*capture*/) {
  co_return 1 + co_await std::move(input);
}

PROGRAM(coroutine_frame_is_destroyed, an_await_races_with_the_value) {
  Promise<int> promise;
  Future<int> input = promise.future();
  bool is_alive = false;
  const std::jthread setter([&] { promise.set_value(1); });
  Future<int> sum = add_one(std::move(input), capture_that_clears(is_alive));
  expect(sum.get() == 2 && !is_alive);
}

PROGRAM(coroutine_frame_is_destroyed, a_hop_races_with_a_shutdown) {
  auto pool = started_pool();
  bool is_alive = false;
  bool arrived = false;
  const std::jthread ender([&] { choose(2) == 0 ? pool->shutdown() : (void)pool->shutdown_now(); });
  Future<void> coroutine = hop(*pool, arrived, capture_that_clears(is_alive));
  const Outcome outcome = outcome_of(coroutine);
  expect((outcome == Outcome::result) == arrived && !is_alive);
}

PROGRAM(coroutine_frame_is_destroyed, a_refused_hop_ends_as_the_policy_says) {
  const int policy = choose(3);
  auto pool = saturated_pool(1s, policy == 0 ? abort_policy() : policy == 1 ? discard_policy() : caller_runs_policy());
  bool is_alive = false;
  bool arrived = false;
  Future<void> coroutine = hop(*pool, arrived, capture_that_clears(is_alive));
  expect(coroutine.is_done() && coroutine.is_cancelled() == (policy == 1) && !is_alive);
  expect(outcome_of(coroutine) == (policy == 0   ? Outcome::rejected
                                   : policy == 1 ? Outcome::cancelled
                                                 : Outcome::result));
}

Future<void> sleep_on(ThreadPoolExecutor& pool, Scheduler& timers, Duration time) {
  co_await resume_on(pool);
  expect(pool.running_in_this_thread());
  co_await timers.after(time);
}

PROGRAM(cancel_reaches_work_beneath, a_cancel_finds_a_coroutine_at_any_of_its_awaits) {
  auto pool = started_pool();
  Scheduler timers(*pool);
  Future<void> coroutine = sleep_on(*pool, timers, forever);
  if (choose(2) == 1) come_to_rest();
  expect(coroutine.cancel(false) && outcome_of(coroutine) == Outcome::cancelled && timers.pending() == 0);
}

Future<void> await_what_is_done_until_cancelled(Future<void> start, Future<void>& itself) {
  co_await std::move(start);
  itself.cancel(false);
  Promise<void> promise;
  promise.set_value();
  co_await promise.future();
  expect(false, "it does not come this far");
}

PROGRAM(cancel_reaches_work_beneath, after_a_cancel_even_an_await_that_is_ready_throws) {
  Promise<void> start;
  Future<void> coroutine;
  coroutine = await_what_is_done_until_cancelled(start.future(), coroutine);
  start.set_value();
  expect(coroutine.is_done());
}

PROGRAM(coroutine_frame_is_destroyed, a_sleeping_coroutine_ends_with_its_scheduler, .preemptions = 1) {
  auto pool = started_pool();
  auto timers = std::make_unique<Scheduler>(*pool);
  Future<void> coroutine = sleep_on(*pool, *timers, 1s);
  pool->await_idle();
  std::this_thread::sleep_for(1s);
  timers.reset();
  pool.reset();
  expect(coroutine.is_done());
}

}  // namespace
}  // namespace tpe::testing
