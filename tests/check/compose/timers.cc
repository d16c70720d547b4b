#include "tests/check/compose/programs.h"

namespace tpe::testing {
namespace {

using Clock = std::chrono::steady_clock;

// Whole seconds of virtual time.
class Stopwatch {
 public:
  [[nodiscard]] long seconds() const { return static_cast<long>((Clock::now() - start) / 1s); }
  const Clock::time_point start = Clock::now();
};

PROGRAM(timer_is_on_time, timers_fire_at_their_time_and_equal_ones_in_their_order, .preemptions = 1,
        .spurious_wakes = 1) {
  auto pool = started_pool();
  Scheduler timers(*pool);
  const Stopwatch watch;
  std::string order;
  const auto add = [&](char name, long seconds) {
    return timers.at(watch.start + seconds * 1s,
                     [&, name, seconds] { order += name, expect(watch.seconds() == seconds); });
  };
  Future<void> last = add('d', 9);
  add('a', 2), add('b', 2), add('c', 2);
  last.get();
  expect(order == "abcd" && timers.pending() == 0);
}

PROGRAM(timer_is_on_time, a_timer_that_is_added_during_a_wake_up_is_not_missed) {
  auto pool = started_pool();
  Scheduler timers(*pool);
  const Stopwatch watch;
  timers.after(1s), timers.after(1h);
  std::this_thread::sleep_for(1s);
  expect(timers.after(1s, [&] { return watch.seconds(); }).get() == 2);
}

PROGRAM(timer_is_on_time, what_follows_a_timer_runs_on_the_worker_and_holds_up_no_other_timer, .preemptions = 1) {
  auto pool = started_pool();
  Scheduler timers(*pool);
  Promise<bool> is_on_worker;
  timers.after(1s).on_done([&](Future<void>) { is_on_worker.set_value(pool->running_in_this_thread()); });
  expect(is_on_worker.future().get());
}

PROGRAM(cancelled_timer_leaves, a_cancel_as_it_comes_due_either_stops_it_or_finds_it_started) {
  auto pool = started_pool();
  Scheduler timers(*pool);
  bool is_alive = false;
  bool ran = false;
  Future<void> timer = timers.after(1s, [&, capture = capture_that_clears(is_alive)] { ran = true; });
  const bool is_due = choose(2) == 1;
  if (is_due) std::this_thread::sleep_for(1s);
  const bool was_cancelled = timer.cancel(false);
  expect(timers.pending() == 0 && (is_due || timer.is_done()));
  expect(outcome_of(timer) == (was_cancelled ? Outcome::cancelled : Outcome::result) && !is_alive);
  expect(was_cancelled ? is_due || !ran : ran);
}

PROGRAM(cancelled_timer_leaves, another_thread_may_count_the_timers_during_a_cancel, .preemptions = 1) {
  auto pool = started_pool();
  Scheduler timers(*pool);
  Future<void> timer = timers.after(1h);
  at_once([&] { expect(timers.pending() <= 1); }, [&] { timer.cancel(false); });
  expect(timers.pending() == 0);
}

PROGRAM(cancelled_timer_leaves, a_series_is_cancelled_in_any_phase_of_a_run) {
  auto pool = started_pool();
  Scheduler timers(*pool);
  bool is_alive = false;
  int runs = 0;
  Future<void> series = timers.every(1s, [&, capture = capture_that_clears(is_alive)] { ++runs; });
  std::this_thread::sleep_for(1s);
  expect(timers.pending() == 1 && series.cancel(true) && timers.pending() == 0);
  expect(outcome_of(series) == Outcome::cancelled && !is_alive && runs <= 1);
}

PROGRAM(cancelled_timer_leaves, the_destructor_waits_for_no_timer_and_races_with_a_cancel, .preemptions = 1) {
  auto pool = started_pool();
  auto timers = std::make_unique<Scheduler>(*pool);
  const Stopwatch watch;
  Future<void> far = timers->after(1h);
  Future<void> series = timers->every(1s, [] {});
  std::this_thread::sleep_for(1s);
  at_once([&] { far.cancel(false); }, [&] { timers.reset(); });
  expect(far.is_done() && outcome_of(series) == Outcome::cancelled && watch.seconds() == 1);
}

PROGRAM(cancelled_timer_leaves, the_destructor_does_not_wait_for_room_in_the_pool) {
  auto pool = saturated_pool(1h, block_policy());
  auto timers = std::make_unique<Scheduler>(*pool);
  const Stopwatch watch;
  Future<void> timer = timers->after(1s);
  std::this_thread::sleep_for(2s);
  timers.reset();
  expect(outcome_of(timer) == Outcome::cancelled && watch.seconds() == 2);
}

PROGRAM(cancelled_timer_leaves, a_timer_may_destroy_its_scheduler_on_a_worker_or_on_the_timer_thread) {
  auto pool = choose(2) == 0 ? started_pool() : saturated_pool(2s, caller_runs_policy());
  auto timers = std::make_unique<Scheduler>(*pool);
  Future<void> far = timers->after(1h);
  std::atomic<bool> is_scheduled = false;
  Future<void> destroyer =
      timers->after(1s, [&] { expect(is_scheduled), timers.reset(), expect(!this_task::is_interrupted()); });
  is_scheduled = true;
  destroyer.get();
  expect(far.is_done());
}

PROGRAM(composed_future_settles, a_timer_and_a_series_settle_however_their_pool_ends, .preemptions = 1) {
  auto pool = started_pool();
  Scheduler timers(*pool);
  bool ran = false;
  const bool repeats = choose(2) == 1;
  Future<void> timer = repeats ? timers.every(1s, [] {}) : timers.after(1s, [&] { ran = true; });
  std::this_thread::sleep_for(1s);
  end(pool);
  const Outcome outcome = outcome_of(timer);
  expect((outcome == Outcome::result) == ran && timers.pending() == 0);
}

PROGRAM(composed_future_settles, with_no_thread_for_the_scheduler_nothing_is_scheduled, .preemptions = 0,
        .spawn_failures = 1) {
  ThreadPoolExecutor pool(fixed_pool(1));
  Scheduler timers(pool);
  bool is_alive = false;
  try {
    Future<void> timer = timers.after(1s, [capture = capture_that_clears(is_alive)] {});
    timer.wait();
  } catch (const std::system_error&) {
    expect(timers.pending() == 0);
    timers.after(1s).get();
  }
  expect(!is_alive);
}

// The seconds at which the first three runs start, if the first takes 25 s.
std::vector<long> starts_of_series(bool is_fixed_rate) {
  auto pool = started_pool(fixed_pool(2));
  Scheduler timers(*pool);
  const Stopwatch watch;
  std::vector<long> starts;
  const auto run = [&] {
    starts.push_back(watch.seconds());
    if (starts.size() == 1) this_task::sleep_for(25s);
  };
  Future<void> series = is_fixed_rate ? timers.every(10s, run) : timers.with_delay(10s, run);
  std::this_thread::sleep_for(57s);
  series.cancel(false), series.wait();
  return starts;
}

PROGRAM(series_keeps_its_rhythm, missed_runs_are_skipped_and_none_overlaps, .preemptions = 1) {
  expect(starts_of_series(true) == std::vector<long>{10, 40, 50});
}

PROGRAM(series_keeps_its_rhythm, a_fixed_delay_counts_from_the_end_of_a_run, .preemptions = 1) {
  expect(starts_of_series(false) == std::vector<long>{10, 45, 55});
}

PROGRAM(series_outlives_errors, a_run_that_throws_is_reported_and_the_series_goes_on, .preemptions = 1) {
  std::atomic<int> errors = 0;
  auto pool = started_pool({.core_pool_size = 1, .on_error = [&](TaskId, const std::exception_ptr&) { ++errors; }});
  Scheduler timers(*pool);
  const Future<void> series = timers.every(2s, [] { throw std::domain_error("no"); });
  std::this_thread::sleep_for(5s);
  expect(errors == 2 && !series.is_done());
}

PROGRAM(series_outlives_errors, a_run_that_finds_the_pool_saturated_is_skipped, .preemptions = 1) {
  auto pool = saturated_pool(5s, choose(2) == 0 ? abort_policy() : discard_policy());
  Scheduler timers(*pool);
  std::atomic<int> runs = 0;
  const Future<void> series = timers.every(2s, [&] { ++runs; });
  std::this_thread::sleep_for(7s);
  expect(runs == 1 && !series.is_done());
}

PROGRAM(cancelled_timer_leaves, a_cancel_does_not_wait_for_room_in_the_pool, .preemptions = 1) {
  auto pool = saturated_pool(1h, block_policy());
  Scheduler timers(*pool);
  const Stopwatch watch;
  Future<void> timer = timers.after(1s);
  std::this_thread::sleep_for(choose(2) == 0 ? 1s : 2s);
  expect(timer.cancel(false) && outcome_of(timer) == Outcome::cancelled && watch.seconds() <= 2);
}

PROGRAM(nested_wait_never_starves, a_waiter_runs_a_timer_that_fails_while_its_submitter_waits_for_room,
        .preemptions = 1) {
  Options options = server_pool(1, 0);
  options.rejection_policy = block_policy();
  ThreadPoolExecutor pool(std::move(options));
  pool.execute([] { this_task::sleep_for(1h); });
  Scheduler timers(pool);
  const Stopwatch watch;
  Future<void> timer = timers.after(1s, [] { throw std::domain_error("no"); });
  try {
    timer.get_or_run();
  } catch (const std::domain_error&) {
    return timers.after(1s).get_or_run(), expect(watch.seconds() == 2, "the scheduler's thread has gone on");
  }
  expect(false, "it throws");
}

PROGRAM(timer_is_on_time, a_time_in_a_coarse_unit_may_be_beyond_the_clock, .preemptions = 0) {
  auto pool = started_pool();
  Scheduler timers(*pool);
  using Seconds = std::chrono::time_point<Clock, std::chrono::seconds>;
  expect(!timers.at(Seconds::max(), [] {}).wait_for(24h) && timers.at(Seconds::min(), [] {}).wait_for(1s));
}

}  // namespace
}  // namespace tpe::testing
