#include "tests/check/compose/programs.h"

namespace tpe::testing {
namespace {

// ---- Promises and continuations ----

PROGRAM(composed_future_settles, a_callback_is_called_once_whoever_comes_first) {
  Promise<int> promise;
  Future<int> future = promise.future();
  const bool is_set = choose(2) == 1;
  int calls = 0;
  at_once([&] { is_set ? (void)promise.set_value(1) : (void)Promise<int>(std::move(promise)); },
          [&] {
            std::move(future).on_done([&](Future<int> done) {
              ++calls;
              expect(done.is_done() && outcome_of(done) == (is_set ? Outcome::result : Outcome::cancelled));
            });
          });
  expect(calls == 1);
}

PROGRAM(composed_future_settles, a_value_and_a_cancel_agree_on_who_won) {
  Promise<int> promise;
  Future<int> future = promise.future();
  bool was_taken = false;
  bool was_cancelled = false;
  at_once([&] { was_taken = promise.set_value(1); }, [&] { was_cancelled = future.cancel(true); });
  expect(was_taken != was_cancelled && outcome_of(future) == (was_taken ? Outcome::result : Outcome::cancelled));
}

PROGRAM(composed_future_settles, a_continuation_settles_however_its_pool_ends) {
  auto pool = started_pool();
  Promise<int> promise;
  bool ran = false;
  bool is_alive = false;
  Future<int> next = promise.future().then(*pool, [&, capture = capture_that_clears(is_alive)](int value) {
    ran = true;
    return value + 1;
  });
  const std::jthread setter([&] { promise.set_value(1); });
  end(pool);
  expect((outcome_of(next) == Outcome::result) == ran && !is_alive);
}

PROGRAM(composed_future_settles, a_refused_continuation_ends_as_the_policy_says) {
  const int policy = choose(3);
  auto pool = saturated_pool(1s, policy == 0 ? abort_policy() : policy == 1 ? discard_policy() : caller_runs_policy());
  Promise<void> promise;
  Future<void> next = promise.future().then(*pool, [] {}).then(*pool, [] {});
  const std::jthread setter([&] { promise.set_value(); });
  expect(outcome_of(next) == (policy == 0 ? Outcome::rejected : policy == 1 ? Outcome::cancelled : Outcome::result));
}

PROGRAM(composed_future_settles, a_failure_skips_the_rest_of_a_chain) {
  auto pool = started_pool();
  Future<void> next =
      pool->submit([] { return 1; }).then(*pool, [](int) { throw std::domain_error("no"); }).then(*pool, [] {
        expect(false, "it is skipped");
      });
  expect(outcome_of(next) == Outcome::failed);
}

PROGRAM(cancel_reaches_work_beneath, a_cancel_stops_whichever_stage_is_under_way) {
  auto pool = started_pool();
  const int endless_stage = choose(3);
  bool is_alive = false;
  int running = 0;
  const auto stage = [&](int number) {
    ++running;
    const std::shared_ptr<void> at_its_end(nullptr, [&](void* /*nothing*/) { --running; });
    if (number == endless_stage) this_task::sleep_for(forever);
  };
  Future<void> next = pool->submit([&] { stage(0); }).then(*pool, [&, capture = capture_that_clears(is_alive)] {
    stage(1);
    return pool->submit([&] { stage(2); });
  });
  if (choose(2) == 1) come_to_rest();
  expect(next.cancel(true) && outcome_of(next) == Outcome::cancelled);
  expect(running == 0 && !is_alive, "it is done only once the work beneath it has ended");
}

PROGRAM(cancel_reaches_work_beneath, a_cancel_reaches_a_future_that_is_returned_after_it) {
  auto pool = started_pool();
  Promise<void> first;
  Promise<int> inner;
  bool ran = false;
  Future<int> next = first.future().then(*pool, [&] { return ran = true, inner.future(); });
  at_once([&] { first.set_value(); }, [&] { next.cancel(false); });
  expect(outcome_of(next) == Outcome::cancelled && inner.is_cancelled() == ran);
}

PROGRAM(cancel_reaches_work_beneath, so_does_its_interrupt, .preemptions = 1) {
  auto pool = started_pool(fixed_pool(2));
  Future<void> endless = pool->submit([] { this_task::sleep_for(forever); });
  Future<void> next =
      pool->submit([] {}).then(*pool, [&] { return std::this_thread::sleep_for(1s), std::move(endless); });
  come_to_rest();
  expect(next.cancel(true) && outcome_of(next) == Outcome::cancelled);
}

PROGRAM(chain_takes_bounded_stack, a_long_chain_is_settled_and_cancelled_near_the_top_of_the_stack, .preemptions = 0) {
  ThreadPoolExecutor pool(
      {.core_pool_size = 1, .queue = synchronous_queue(), .rejection_policy = caller_runs_policy()});
  Future<void> blocker = pool.submit([] { this_task::sleep_for(forever); });
  come_to_rest();
  const auto* top = static_cast<const char*>(__builtin_frame_address(0));
  const auto check_depth = [top](void* /*nothing*/) {
    expect(top - static_cast<const char*>(__builtin_frame_address(0)) < 40'000, "the stack stays shallow");
  };
  Promise<void> promise;
  Future<void> last = promise.future();
  for (int i = 0; i < 500; ++i)
    last = std::move(last).then(pool, [probe = std::shared_ptr<void>(nullptr, check_depth)] {});
  const bool is_set = choose(2) == 1;
  is_set ? promise.set_value() : last.cancel(false);
  expect(last.is_done() && last.is_cancelled() != is_set && blocker.cancel(true));
}

// ---- when_all and when_any ----

std::vector<Future<int>> futures_of(std::vector<Promise<int>>& promises) {
  std::vector<Future<int>> futures;
  futures.reserve(promises.size());
  for (Promise<int>& promise : promises) futures.push_back(promise.future());
  return futures;
}

PROGRAM(composed_future_settles, when_all_waits_for_each_and_keeps_each_outcome) {
  std::vector<Promise<int>> promises(2);
  std::vector<Future<int>> futures = futures_of(promises);
  const std::jthread first([&] { promises[0].set_value(1); });
  const std::jthread second([&] { promises[1].set_exception(std::make_exception_ptr(std::domain_error("no"))); });
  futures = when_all(std::move(futures)).get();
  expect(futures[0].is_done() && futures[1].is_done());
  expect(futures[0].get() == 1 && outcome_of(futures[1]) == Outcome::failed);
}

PROGRAM(composed_future_settles, when_any_names_one_that_is_done_and_the_other_can_be_continued) {
  std::vector<Promise<int>> promises(2);
  std::vector<Future<int>> futures = futures_of(promises);
  int later = -1;
  std::size_t index = 0;
  {
    const std::jthread first([&] { promises[0].set_value(0); });
    const std::jthread second([&] { promises[1].set_value(1); });
    WhenAny<int> any = when_any(std::move(futures)).get();
    index = any.index;
    expect(any.futures.at(index).is_done());
    std::move(any.futures[1 - index]).on_done([&](Future<int> other) { later = other.get(); });
  }
  expect(std::cmp_equal(later, 1 - index));
}

PROGRAM(cancel_reaches_work_beneath, a_cancel_of_when_any_either_comes_too_late_or_reaches_every_input) {
  std::vector<Promise<int>> promises(2);
  Future<WhenAny<int>> any = when_any(futures_of(promises));
  bool was_cancelled = false;
  at_once([&] { promises[0].set_value(0); }, [&] { was_cancelled = any.cancel(false); });
  expect(any.is_done() && any.is_cancelled() == was_cancelled && promises[1].is_cancelled() == was_cancelled);
}

PROGRAM(cancel_reaches_work_beneath, a_cancelled_gathering_waits_for_an_input_that_is_running) {
  auto pool = started_pool();
  bool is_running = false;
  std::vector<Future<void>> futures;
  futures.push_back(pool->submit([&] { is_running = true, come_to_rest(), is_running = false; }));
  futures.push_back(pool->submit([] { expect(false, "it is cancelled in the queue"); }));
  const auto cancel_and_wait = [](auto gathered) { gathered.cancel(false), gathered.wait(); };
  choose(2) == 0 ? cancel_and_wait(when_all(std::move(futures))) : cancel_and_wait(when_any(std::move(futures)));
  expect(!is_running);
}

// ---- Nested waits and loops ----

PROGRAM(nested_wait_never_starves, a_waiter_and_a_worker_run_a_task_once_between_them) {
  auto pool = started_pool(choose(2) == 0 ? fixed_pool(1) : server_pool(1, 1));
  int runs = 0;
  Future<int> future = pool->submit([&] { return ++runs; });
  const std::jthread ender([&] { (void)pool->shutdown_now(); });
  try {
    expect(future.get_or_run() == 1);
  } catch (const Cancelled&) {
    expect(runs == 0);
  }
}

PROGRAM(nested_wait_never_starves, the_only_worker_waits_for_a_chain_and_a_gathering_and_a_timer, .preemptions = 1) {
  auto pool = started_pool();
  Scheduler timers(*pool);
  const auto nested = [&] {
    std::vector<Future<int>> parts;
    parts.push_back(pool->submit([] { return 1; }).then(*pool, [](int value) { return value + 1; }));
    parts.push_back(timers.after(1s, [] { return 3; }));
    parts = when_all(std::move(parts)).get_or_run();
    return parts[0].get() + parts[1].get();
  };
  expect(pool->submit(nested).get() == 5);
}

PROGRAM(nested_wait_never_starves, a_waiter_helps_a_continuation_that_another_thread_is_submitting) {
  auto pool = started_pool(choose(2) == 0 ? fixed_pool(1) : server_pool(1, 1));
  Promise<void> promise;
  int runs = 0;
  Future<int> next = promise.future().then(*pool, [&] { return ++runs; });
  const std::jthread setter([&] { promise.set_value(); });
  expect(next.get_or_run() == 1);
}

PROGRAM(loop_runs_each_index_once, a_loop_finishes_whatever_a_shutdown_does, .preemptions = 1) {
  auto pool = started_pool(fixed_pool(2));
  std::vector<int> visits(3);
  const std::jthread ender([&] { (void)pool->shutdown_now(); });
  parallel_for(*pool, 0, 3, [&](int index) { ++visits[static_cast<std::size_t>(index)]; });
  expect(visits == std::vector{1, 1, 1});
}

PROGRAM(loop_runs_each_index_once, a_loop_does_not_wait_for_the_queue_of_a_busy_pool) {
  auto pool = started_pool();
  Future<void> blocker = pool->submit([] { this_task::sleep_for(forever); });
  int visits = 0;
  parallel_for(*pool, 0, 2, [&](int) { parallel_for(*pool, 0, 2, [&](int) { ++visits; }); });
  expect(visits == 4 && pool->stats().queue_size <= 2 && blocker.cancel(true));
}

PROGRAM(loop_runs_each_index_once, an_exception_stops_the_loop_and_comes_out_after_the_last_body) {
  auto pool = started_pool();
  std::atomic<int> running = 0;
  std::atomic<int> started = 0;
  try {
    parallel_for(*pool, 0, 100, [&](int index) {
      ++started;
      if (index == 1) throw std::domain_error("no");
      ++running, come_to_rest(), --running;
    });
    expect(false, "it throws");
  } catch (const std::domain_error&) {
    expect(running == 0 && started <= 3);
  }
}

PROGRAM(nested_wait_never_starves, a_waiter_may_come_as_a_race_is_won) {
  std::vector<Promise<int>> promises(2);
  Future<WhenAny<int>> any = when_any(futures_of(promises));
  at_once([&] { promises[1].set_value(1); }, [&] { expect(any.get_or_run().index == 1); });
}

PROGRAM(nested_wait_never_starves, a_waiter_leaves_the_loser_of_a_race_unless_that_is_waited_for_again,
        .preemptions = 1) {
  auto pool = started_pool();
  Future<void> blocker = pool->submit([] { this_task::sleep_for(forever); });
  Scheduler timers(*pool);
  const bool wants_loser = choose(2) == 1;
  bool has_loser_run = false;
  std::vector<Future<void>> race;
  race.push_back(pool->submit([&] { has_loser_run = true; }).then(*pool, [] {}));
  race.push_back(pool->submit([] {}));
  const auto after_the_race = [&](WhenAny<void> any) {
    return wants_loser ? std::move(any.futures[0]) : timers.after(1s);
  };
  when_any(std::move(race)).then(*pool, after_the_race).get_or_run();
  expect(has_loser_run == wants_loser && blocker.cancel(true));
  pool->close();
}

}  // namespace
}  // namespace tpe::testing
