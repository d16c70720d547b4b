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

PROGRAM(time_limit_is_kept, what_follows_one_limit_does_not_hold_up_the_next, .preemptions = 1) {
  ThreadPoolExecutor pool(fixed_pool(1));
  Scheduler timers(pool);
  Promise<void> first;
  Promise<void> second;
  timers.within(1s, first.future()).on_done([](Future<void>) { std::this_thread::sleep_for(1h); });
  expect(timers.within(1s * (1 + choose(2)), second.future()).wait_for(3s));
}

PROGRAM(shared_outcome_reaches_all, a_reader_that_runs_the_work_keeps_its_interrupt_to_itself, .preemptions = 0) {
  auto pool = started_pool();
  SharedFuture<void> shared;
  Future<void> reader = pool->submit([&] {
    shared = pool->submit([] { this_task::sleep_for(1s); }).share();
    shared.future().get_or_run();
  });
  come_to_rest();
  reader.cancel(true);
  reader.wait();
  shared.get();
}

PROGRAM(shared_outcome_reaches_all, one_readers_callback_may_wait_for_another, .preemptions = 1) {
  auto pool = started_pool();
  Promise<int> promise;
  const SharedFuture<int> shared = promise.future().share();
  Future<int> plain;
  Future<int> chained;
  int sum = 0;
  shared.future().on_done([&](Future<int>) { sum = plain.get() + chained.get_or_run(); });
  plain = shared.future();
  chained = shared.future().then(*pool, [](int value) { return value; });
  promise.set_value(1);
  expect(sum == 2);
}

PROGRAM(shared_outcome_reaches_all, a_helper_that_leaves_takes_no_other_with_it, .preemptions = 0) {
  auto pool = started_pool();
  Scheduler timers(*pool);
  Promise<int> promise;
  const SharedFuture<int> shared = promise.future().then(*pool, [](int value) { return value; }).share();
  Future<int> on_only_worker = pool->submit([&] { return shared.future().get_or_run(); });
  come_to_rest();
  try {
    timers.within(1s, shared.future()).get_or_run();
  } catch (const TimedOut&) {
    promise.set_value(7);
  }
  expect(on_only_worker.get() == 7);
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

PROGRAM(strand_keeps_order, tasks_may_be_cancelled_at_once_behind_one_that_holds_it, .preemptions = 1) {
  auto pool = started_pool();
  const Strand strand(*pool);
  Promise<void> promise;
  strand.execute([&] { return promise.future(); });
  Future<void> one = strand.submit([] { expect(false, "it is cancelled"); });
  Future<void> other = strand.submit([] { expect(false, "it is cancelled"); });
  Future<void> last = strand.submit([] {});
  come_to_rest();
  at_once([&] { one.cancel(false); }, [&] { other.cancel(false); });
  promise.set_value();
  last.get();
}

PROGRAM(strand_keeps_order, what_it_has_accepted_outlasts_a_pool_that_is_full_or_shut_down, .preemptions = 1) {
  auto pool = started_pool({.core_pool_size = 1, .queue = synchronous_queue()});
  const Strand strand(*pool);
  Promise<void> promise;
  strand.execute([&] { return promise.future(); });
  Future<void> next = strand.submit([] {});
  come_to_rest();
  choose(2) == 0 ? pool->execute([] { std::this_thread::sleep_for(1s); }) : pool->shutdown();
  promise.set_value();
  const Outcome outcome = outcome_of(next);
  expect(outcome == Outcome::result || (outcome == Outcome::cancelled && pool->is_terminated()));
}

PROGRAM(strand_keeps_order, it_gives_way_to_its_workers_own_tasks_on_a_stealing_queue, .preemptions = 0) {
  auto pool = started_pool(work_stealing_pool(1));
  const Strand strand(*pool);
  int runs = 0;
  pool->execute([&] {
    pool->execute([&] { expect(runs < 100); });
    for (int i = 0; i < 100; ++i) strand.execute([&] { ++runs; });
  });
  pool->await_idle();
  expect(runs == 100);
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
