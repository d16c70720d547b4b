#include "tests/check/compose/programs.h"
#include "tpe/coroutine.h"

namespace tpe::testing {
namespace {

void sleep_until_interrupted() {
  this_task::sleep_for(1h);
  expect(false, "the work is interrupted");
}

// With another failure, once it is interrupted.
void fail_when_interrupted() try { sleep_until_interrupted(); } catch (const Interrupted&) {
  throw std::range_error("later");
}

PROGRAM(scope_outlives_its_work, the_destructor_stops_a_piece_at_any_moment) {
  auto pool = started_pool();
  bool is_alive = false;
  {
    TaskScope scope(*pool);
    scope.submit([capture = capture_that_clears(is_alive)] { sleep_until_interrupted(); });
  }
  expect(!is_alive);
}

PROGRAM(scope_outlives_its_work, the_destructor_stops_the_future_that_a_piece_returns, .preemptions = 1) {
  auto pool = started_pool();
  Promise<void> promise;
  bool has_started = false;
  {
    TaskScope scope(*pool);
    scope.submit([&] { return has_started = true, std::this_thread::sleep_for(1s), promise.future(); });
    if (choose(2) == 1) come_to_rest();
  }
  expect(!has_started || promise.is_cancelled());
}

PROGRAM(scope_outlives_its_work, either_join_waits_whatever_becomes_of_the_pool, .preemptions = 1) {
  auto pool = started_pool();
  TaskScope scope(*pool);
  bool is_alive = false;
  scope.submit([capture = capture_that_clears(is_alive)] { std::this_thread::sleep_for(1s); });
  if (choose(2) == 1) end(pool);
  try {
    choose(2) == 0 ? scope.join() : scope.join_async().get();
  } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the pool has dropped it
  }
  expect(!is_alive && scope.unfinished() == 0);
}

PROGRAM(scope_outlives_its_work, a_cancel_misses_no_piece_that_comes_meanwhile, .preemptions = 1) {
  auto pool = started_pool();
  TaskScope scope(*pool);
  Promise<void> promise;
  const bool adopts = choose(2) == 1;
  Future<void> piece;
  at_once([&] { scope.cancel(); },
          [&] { piece = adopts ? scope.adopt(promise.future()) : scope.submit(sleep_until_interrupted); });
  expect(outcome_of(piece) == Outcome::cancelled);
}

PROGRAM(scope_outlives_its_work, its_cancel_may_meet_a_pieces_own, .preemptions = 1) {
  ThreadPoolExecutor pool(fixed_pool(1));
  TaskScope scope(pool);
  Promise<void> promise;
  Future<void> piece = scope.adopt(promise.future());
  at_once([&] { scope.cancel(); }, [&] { piece.cancel(false); });
  expect(promise.is_cancelled() && scope.unfinished() == 0);
}

PROGRAM(scope_outlives_its_work, a_joiner_runs_what_comes_while_it_waits, .preemptions = 1) {
  auto pool = started_pool();
  TaskScope scope(*pool);
  Promise<void> promise;
  pool->submit(sleep_until_interrupted);
  scope.adopt(promise.future());
  at_once([&] { scope.submit([&] { promise.set_value(); }); }, [&] { scope.join(); });
  pool->shutdown_now();
}

PROGRAM(scope_outlives_its_work, a_piece_may_end_before_the_policy_that_took_it_returns, .preemptions = 1) {
  auto pool = saturated_pool(1s, block_policy());
  TaskScope scope(*pool);
  int runs = 0;
  scope.submit([&] { ++runs; });
  scope.join();
  expect(runs == 1);
}

PROGRAM(scope_outlives_its_work, a_piece_that_the_pool_refuses_counts_if_a_joiner_has_run_it, .preemptions = 1) {
  auto pool = saturated_pool(1s);
  TaskScope scope(*pool);
  bool is_admitted = false;
  bool has_run = false;
  at_once([&] { scope.join(); }, [&] { is_admitted = scope.try_submit([&] { has_run = true; }).has_value(); });
  expect(is_admitted == has_run);
}

PROGRAM(scope_keeps_its_limit, room_is_free_exactly_when_a_piece_is_done) {
  auto pool = started_pool();
  TaskScope scope(*pool, 1);
  Promise<void> promise;
  const Future<void> first = scope.adopt(promise.future());
  expect(!scope.try_submit([] {}) && scope.unfinished() == 1);
  const std::jthread setter([&] { promise.set_value(); });
  if (choose(2) == 0) return first.wait(), expect(scope.try_submit([] {}).has_value());
  scope.submit([] {});
  expect(first.is_done());
}

PROGRAM(scope_keeps_its_limit, a_task_of_the_scope_does_not_wait_for_room, .preemptions = 1) {
  auto pool = started_pool();
  TaskScope scope(*pool, 1);
  int runs = 0;
  scope.submit([&] { scope.submit([&] { ++runs; }); });
  scope.join();
  expect(runs == 1);
}

PROGRAM(scope_keeps_its_limit, nor_does_a_loop_inside_it, .preemptions = 0) {
  ThreadPoolExecutor pool(fixed_pool(2));
  TaskScope scope(pool, 1);
  scope.submit([&] { parallel_for(pool, 0, 2, [&](int) { come_to_rest(), scope.submit([] {}); }); }).get();
}

Future<void> submit_after(Future<void> gate, TaskScope& scope) {
  co_await std::move(gate);
  co_await scope.submit([] {});
}

PROGRAM(scope_keeps_its_limit, nor_does_what_it_has_adopted_in_a_gathering_or_shares_with_another, .preemptions = 1) {
  auto pool = started_pool();
  TaskScope scope(*pool, 1);
  TaskScope other(*pool);
  Promise<void> gate;
  std::vector<Future<void>> work;
  work.push_back(submit_after(gate.future(), scope));
  Future<void> adopted =
      choose(2) == 0 ? scope.adopt(collect(std::move(work))) : other.adopt(scope.adopt(std::move(work[0])));
  gate.set_value();
  adopted.get();
}

PROGRAM(scope_keeps_its_limit, nor_does_what_it_adopts_at_that_very_moment, .preemptions = 1) {
  auto pool = started_pool();
  Promise<void> never;
  TaskScope scope(*pool, 1);
  TaskScope former(*pool);
  scope.adopt(never.future());
  Promise<void> gate;
  Future<void> work = former.adopt(submit_after(gate.future(), scope));
  at_once([&] { gate.set_value(); }, [&] { scope.adopt(std::move(work)).get(); });
}

PROGRAM(scope_keeps_its_limit, two_adoptions_at_once_both_pass_it) {
  ThreadPoolExecutor pool(fixed_pool(1));
  std::vector<Promise<void>> promises(2);
  TaskScope scope(pool, 1);
  at_once([&] { scope.adopt(promises[0].future()); }, [&] { scope.adopt(promises[1].future()); });
  expect(scope.unfinished() == 2);
}

PROGRAM(scope_keeps_its_limit, what_a_submitter_has_run_takes_no_room_in_the_queue, .preemptions = 0) {
  auto pool = started_pool({.core_pool_size = 1, .queue = bounded_queue(4)});
  pool->execute([] { std::this_thread::sleep_for(1s); });
  come_to_rest();
  TaskScope scope(*pool, 4);
  for (int i = 0; i < 8; ++i) scope.submit([] {});
  scope.join();
}

PROGRAM(scope_keeps_its_limit, a_piece_that_the_pool_refuses_takes_no_room, .preemptions = 1) {
  auto pool = saturated_pool(1s, choose(2) == 0 ? abort_policy() : discard_policy());
  TaskScope scope(*pool, 1, OnFailure::keep_going);
  const auto submit = [&] {
    try {
      scope.submit([] {});
    } catch (const RejectedExecution&) {  // NOLINT(bugprone-empty-catch)
    }
  };
  at_once(submit, submit);
  expect(scope.unfinished() == 0);
}

PROGRAM(scope_closes_gracefully, its_own_work_goes_on_until_the_grace_is_over, .preemptions = 1) {
  auto pool = started_pool();
  Scheduler timers(*pool);
  TaskScope scope(*pool);
  bool has_run = false;
  scope.adopt(timers.after(1s, [&] { scope.submit([&] { this_task::sleep_for(2s), has_run = true; }); }));
  const bool is_enough = choose(2) == 1;
  expect(scope.close(is_enough ? 4s : 2s) == is_enough && has_run == is_enough);
}

PROGRAM(scope_closes_gracefully, an_outsider_is_refused_or_waited_for, .preemptions = 1) {
  auto pool = started_pool();
  TaskScope scope(*pool);
  bool is_admitted = false;
  bool has_run = false;
  bool had_run = false;
  at_once([&] { is_admitted = scope.try_submit([&] { has_run = true; }).has_value(); },
          [&] { expect(scope.close(1s)), had_run = has_run; });
  expect(is_admitted == had_run);
}

PROGRAM(scope_closes_gracefully, a_timer_that_a_piece_has_left_behind_is_refused_afterwards, .preemptions = 0) {
  auto pool = started_pool();
  Scheduler timers(*pool);
  TaskScope scope(*pool);
  Future<void> late;
  scope.submit([&] { late = timers.after(1h, [&] { scope.submit([] {}); }); });
  expect(scope.close(1s) && outcome_of(late) == Outcome::rejected);
}

void fail_after_a_second() { std::this_thread::sleep_for(1s), throw std::domain_error("failed"); }

Future<void> own_a_scope(ThreadPoolExecutor& pool, Future<void> never) {
  TaskScope scope(pool);
  scope.submit([&]() -> Future<void> { co_await scope.submit(fail_after_a_second); });
  co_await scope.adopt(std::move(never));
}

PROGRAM(first_failure_stops_the_rest, its_cancel_may_destroy_the_scope_while_a_piece_awaits_it, .preemptions = 0) {
  ThreadPoolExecutor pool({.core_pool_size = 1, .on_error = [](TaskId, const std::exception_ptr&) {}});
  Promise<void> never;
  Future<void> owner = own_a_scope(pool, never.future());
  expect(outcome_of(owner) == Outcome::cancelled);
}

PROGRAM(first_failure_stops_the_rest, collect_gives_it_and_not_the_cancel_that_it_causes, .preemptions = 1) {
  auto pool = started_pool({.core_pool_size = 1, .on_error = [](TaskId, const std::exception_ptr&) {}});
  Promise<void> never;
  TaskScope scope(*pool);
  std::vector<Future<void>> both;
  both.push_back(scope.submit(fail_after_a_second));
  both.push_back(scope.adopt(never.future()));
  Future<void> all = collect(std::move(both));
  expect(outcome_of(all) == Outcome::failed);
}

PROGRAM(first_failure_stops_the_rest, in_a_scope_and_in_collect, .preemptions = 1) {
  int reports = 0;
  const auto count = [&](TaskId, const std::exception_ptr&) { ++reports; };
  auto pool = started_pool({.core_pool_size = 1, .on_error = count});
  TaskScope scope(*pool);
  auto other_pool = started_pool({.core_pool_size = 1, .on_error = count});
  const bool is_scope = choose(2) == 0;
  std::vector<Future<void>> both;
  both.push_back(other_pool->submit([] { std::this_thread::sleep_for(1s), throw std::domain_error("first"); }));
  if (is_scope) scope.adopt(std::move(both[0]));
  come_to_rest();
  both.push_back(is_scope ? scope.submit(fail_when_interrupted) : pool->submit(fail_when_interrupted));
  come_to_rest();
  Future<void> all = is_scope ? scope.join_async() : collect(std::move(both));
  expect(outcome_of(all) == Outcome::failed);
  expect(reports == 1);
}

void expect_join_to_fail(TaskScope& scope) try {
  scope.join();
  expect(false, "the join throws");
} catch (const std::domain_error&) {  // NOLINT(bugprone-empty-catch)
}

PROGRAM(first_failure_stops_the_rest, it_reaches_its_callback_once_and_each_joiner, .preemptions = 1) {
  ThreadPoolExecutor pool(fixed_pool(1));
  TaskScope scope(pool);
  Promise<void> promise;
  int calls = 0;
  scope.adopt(promise.future()).on_done([&](Future<void> /*failed*/) { ++calls; });
  const auto fail_and_join = [&] {
    promise.set_exception(std::make_exception_ptr(std::domain_error("failed")));
    expect_join_to_fail(scope);
  };
  at_once(fail_and_join, [&] { expect_join_to_fail(scope); });
  expect(calls == 1);
}

PROGRAM(first_failure_stops_the_rest, it_reaches_join_async_though_the_scope_ends_meanwhile, .preemptions = 1) {
  ThreadPoolExecutor pool({.core_pool_size = 1, .on_error = [](TaskId, const std::exception_ptr&) {}});
  auto scope = std::make_unique<TaskScope>(pool);
  Promise<void> promise;
  const Future<void> piece = scope->adopt(promise.future());
  Future<void> joined = scope->join_async();
  at_once([&] { promise.set_exception(std::make_exception_ptr(std::domain_error("failed"))); },
          [&] { piece.wait(), scope.reset(); });
  expect(outcome_of(joined) == Outcome::failed);
}

PROGRAM(first_failure_stops_the_rest, of_two_failures_at_once_one_is_thrown_and_one_reported, .preemptions = 1) {
  std::atomic<int> reports = 0;
  auto pool = started_pool({.core_pool_size = 1, .on_error = [&](TaskId, const std::exception_ptr&) { ++reports; }});
  TaskScope scope(*pool);
  Promise<void> one;
  Promise<void> other;
  scope.adopt(one.future()), scope.adopt(other.future());
  std::atomic<int> failures = 0;
  const auto fail = [&](Promise<void>& promise) {
    if (promise.set_exception(std::make_exception_ptr(std::domain_error("failed")))) ++failures;
  };
  at_once([&] { fail(one); }, [&] { fail(other); });
  Future<void> joined = scope.join_async();
  expect(outcome_of(joined) == Outcome::failed && reports >= failures - 1 && reports <= 1);
}

}  // namespace
}  // namespace tpe::testing
