// Time limits, shared futures and strands.
#include "tests/check/compose/programs.h"

namespace tpe::testing {
namespace {

PROGRAM(time_limit_is_kept, work_that_ends_before_at_or_after_its_limit, .preemptions = 1) {
  auto pool = started_pool();
  Scheduler timers(*pool);
  const auto length = 1s * (1 + choose(3));
  const auto start = std::chrono::steady_clock::now();
  bool is_alive = false;
  Future<void> limited =
      timers.within(2s, pool->submit([&, capture = capture_that_clears(is_alive)] { this_task::sleep_for(length); }));
  try {
    limited.get();
    expect(length <= 2s);
  } catch (const TimedOut&) {
    expect(length >= 2s);
  }
  expect(!is_alive && timers.pending() == 0 && std::chrono::steady_clock::now() - start < 2500ms);
}

PROGRAM(time_limit_is_kept, a_limit_needs_no_worker) {
  auto pool = saturated_pool(1h);
  Scheduler timers(*pool);
  Promise<void> promise;
  Future<void> limited = timers.within(1s, promise.future());
  expect(limited.wait_for(2s) && !limited.is_cancelled() && promise.is_cancelled());
}

PROGRAM(shared_outcome_reaches_all, readers_come_and_go_as_the_work_ends) {
  Promise<int> promise;
  const SharedFuture<int> shared = promise.future().share();
  Future<int> leaver = shared.future();
  Future<int> reader;
  at_once([&] { expect(promise.set_value(7)); },
          [&] {
            const bool has_left = leaver.cancel(true);
            reader = shared.future();
            expect(outcome_of(leaver) == (has_left ? Outcome::cancelled : Outcome::result));
          });
  expect(reader.get() == 7 && shared.get() == 7);
}

PROGRAM(strand_keeps_order, a_task_that_comes_as_a_turn_ends_is_next, .preemptions = 1) {
  ThreadPoolExecutor pool(fixed_pool(2));
  pool.prestart_all_core_threads();
  come_to_rest();
  const Strand strand(pool);
  std::string order;
  strand.execute([&] { order += 'a'; });
  strand.execute([&] { order += 'b'; });
  expect(strand.submit([&] { return order; }).get() == "ab");
}

PROGRAM(strand_keeps_order, a_returned_future_holds_it_until_it_is_set_or_cancelled, .preemptions = 1) {
  auto pool = started_pool();
  const Strand strand(*pool);
  Promise<void> promise;
  Future<void> holder = strand.submit([&] { return promise.future(); });
  Future<bool> next = strand.submit([&] { return holder.is_done() || holder.is_cancelled(); });
  choose(2) == 0 ? promise.set_value() : holder.cancel(true);
  expect(next.get());
}

PROGRAM(strand_keeps_order, it_strands_no_task_when_the_pool_drops_a_turn_or_ends, .preemptions = 1) {
  auto pool = choose(2) == 0 ? saturated_pool(1s, discard_policy()) : started_pool();
  const Strand strand(*pool);
  Future<void> first = strand.submit([] {});
  Future<void> second = strand.submit([] {});
  end(pool);
  first.wait(), second.wait();
}

}  // namespace
}  // namespace tpe::testing
