// Timers on the real clock. What depends on exact times is in tests/check/compose, on virtual time.
#include <algorithm>
#include <atomic>
#include <random>
#include <stdexcept>
#include <vector>

#include "tests/unit/helpers.h"

namespace tpe::testing {
namespace {

using Clock = std::chrono::steady_clock;

TEST(a_timer_runs_on_the_pool_and_is_not_early) {
  ThreadPoolExecutor pool(one_worker());
  Scheduler timers(pool);
  const Clock::time_point due = Clock::now() + 2ms;
  CHECK(timers.after(2ms, [&] { return pool.running_in_this_thread() && Clock::now() >= due; }).get());
  CHECK_EQUAL(timers.after(-1h, [] { return 1; }).get(), 1);
  CHECK_EQUAL(timers.at(Clock::time_point::min(), [] { return 2; }).get(), 2);
  CHECK_THROWS(std::domain_error, timers.after(0s, [] { throw std::domain_error("no"); }).get());
  CHECK_THROWS(std::invalid_argument, timers.every(0s, nothing));
  CHECK_THROWS(std::invalid_argument, timers.after(1s, std::function<void()>()));
}

// The scheduler's thread is held in a policy while the heap fills, so that every timer is due when it goes on.
TEST(timers_come_in_the_order_of_their_deadlines_whichever_are_cancelled) {
  ThreadPoolExecutor pool(one_worker(synchronous_queue(), caller_runs_policy()));
  const Occupy busy(pool);
  Scheduler timers(pool);
  const Latch is_held;
  const Latch is_filled;
  timers.after(0s, [&] { is_held.open(), is_filled.wait(); });
  is_held.wait();

  std::mt19937 random(1);  // NOLINT(cert-msc32-c)
  std::vector<std::pair<unsigned long, int>> expected;
  std::vector<std::pair<unsigned long, int>> seen;
  std::vector<Future<void>> unwanted;
  for (int turn = 0; turn < 3000; ++turn) {
    const std::pair entry{random() % 100, turn};
    Future<void> timer = timers.at(Clock::time_point(entry.first * 1ns), [&seen, entry] { seen.push_back(entry); });
    random() % 3 == 0 ? unwanted.push_back(std::move(timer)) : expected.push_back(entry);
  }
  for (Future<void>& timer : unwanted) timer.cancel(false);
  Future<void> last = timers.after(0s);
  is_filled.open();
  last.get();
  std::ranges::sort(expected);
  CHECK(seen == expected);
}

TEST(a_cancelled_timer_leaves_at_once_with_its_captures) {
  ThreadPoolExecutor pool(one_worker());
  Scheduler timers(pool);
  bool is_gone = false;
  Future<void> timer = timers.after(forever, [capture = on_destruction([&] { is_gone = true; })] {});
  CHECK_EQUAL(timers.pending(), 1);
  CHECK(timer.cancel(false) && timer.is_done() && is_gone && timers.pending() == 0);
}

TEST(an_exception_does_not_end_a_series) {
  const Latch third_error;
  int errors = 0;
  ThreadPoolExecutor pool({.core_pool_size = 1, .on_error = [&](TaskId, const std::exception_ptr&) {
                             if (++errors == 3) third_error.open();
                           }});
  Scheduler timers(pool);
  Future<void> series = timers.every(100us, [] { throw std::runtime_error("again"); });
  third_error.wait();
  CHECK(series.cancel(false));
  CHECK_THROWS(Cancelled, series.get());
}

TEST(a_series_waits_out_saturation_in_silence_and_ends_with_a_shutdown) {
  Log errors;
  ThreadPoolExecutor pool({.core_pool_size = 1, .queue = synchronous_queue(), .on_error = errors.on_error()});
  Scheduler timers(pool);
  const Occupy busy(pool);
  Future<void> series = timers.with_delay(100us, nothing);
  eventually([&] { return pool.stats().rejected_count >= 3; });
  pool.shutdown();
  CHECK_THROWS(RejectedExecution, series.get());
  CHECK(errors.text().empty() && timers.pending() == 0);
}

TEST(pending_timers_delay_neither_destructor_and_may_not_be_replaced_during_one) {
  Future<void> timer;
  Future<void> retry;
  {
    ThreadPoolExecutor pool(one_worker());
    Scheduler timers(pool);
    timer = timers.every(24h, nothing);
    timers.after(24h).on_done([&](Future<void>) { retry = timers.after(24h); });
  }
  CHECK(timer.is_cancelled() && retry.is_cancelled() && retry.is_done());
}

}  // namespace
}  // namespace tpe::testing
