// What tpe::check refuses, what it says, and how it leaves the process.
#include <pthread.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <future>
#include <map>
#include <mutex>
#include <random>
#include <set>
#include <stdexcept>
#include <thread>

#include "tests/check/guest/uninstrumented.h"
#include "tests/support/cppunit.h"
#include "tpe/check.h"
#include "tpe/coroutine.h"
#include "tpe/tpe.h"

namespace {

using namespace std::chrono_literals;
using namespace tpe::check;

void lost_update() {
  std::atomic<int> count = 0;
  std::jthread other([&] { count = count + 1; });
  count = count + 1;
  other.join();
  expect(count == 2);
}

void two_increments() {
  std::atomic<int> count = 0;
  const std::jthread other([&] { ++count; });
  ++count;
}

void check_failure(const Report& report, Failure failure, const std::string& words) {
  CPPUNIT_ASSERT_EQUAL_MESSAGE(report.explanation, failure, report.failure);
  CHECK_EQUAL(report.verdict, Verdict::failed);
  CHECK_CONTAINS(report.explanation, words);
}

void check_passed(const Report& report) { CPPUNIT_ASSERT_MESSAGE(report.explanation, report.passed()); }

std::string at_line(int line) { return " at guest_test.cc:" + std::to_string(line); }

// ---- What it says ----

TEST(a_pass_states_its_bounds_and_counts_its_runs) {
  std::uint64_t runs = 0;
  const Report report = explore([&] { ++runs, two_increments(); }, {.preemptions = 1});
  check_passed(report);
  CHECK_EQUAL(report.schedules, runs);
  CHECK_CONTAINS(report.explanation, "at most 1 preemption");
  CHECK_CONTAINS(report.explanation, "sequentially consistent");
}

TEST(a_fault_beyond_the_bound_is_not_found) { check_passed(explore(lost_update, {.preemptions = 0})); }

TEST(a_deadlock_says_who_waits_and_who_holds) {
  const int line = __LINE__;
  const Report report = explore([] {
    std::mutex mutex;
    const std::lock_guard held(mutex);
    std::jthread other([&] { const std::lock_guard wanted(mutex); });
    other.join();
  });
  check_failure(report, Failure::deadlock, "main waits for thread 1 to end" + at_line(line + 5));
  CHECK_CONTAINS(report.explanation, "thread 1 waits for mutex A" + at_line(line + 4));
  CHECK_CONTAINS(report.explanation, "main holds mutex A" + at_line(line + 3));
}

TEST(the_inside_of_tpe_is_folded_away) {
  const Report report = explore([] {
    tpe::ThreadPoolExecutor pool(tpe::fixed_pool(1));
    pool.submit([&] { pool.submit([] {}).get(); }).get();
  });
  check_failure(report, Failure::deadlock, "thread 1 waits in tpe::Future::get");
  CHECK(report.explanation.find("atomic") == std::string::npos);
}

constexpr int line_of_hop = __LINE__ + 2;
tpe::Future<void> fail_after_a_hop(tpe::ThreadPoolExecutor& pool) {
  co_await tpe::resume_on(pool);
  expect(false);
}

TEST(a_coroutine_is_told_by_its_co_awaits) {
  const Report report = explore([] {
    tpe::ThreadPoolExecutor pool(tpe::fixed_pool(1));
    fail_after_a_hop(pool).get();
  });
  check_failure(report, Failure::expectation,
                "guest_test.cc:" + std::to_string(line_of_hop) + "  suspends at a co_await");
  CHECK(report.explanation.find("tpe::detail") == std::string::npos);
}

TEST(an_exception_is_named_with_its_throw) {
  const int line = __LINE__;
  const Report report = explore([] { throw std::out_of_range("no such key"); });
  check_failure(report, Failure::exception, "std::out_of_range: no such key");
  CHECK_CONTAINS(report.explanation, at_line(line + 1));
}

TEST(a_container_that_swaps_tasks_breaks_the_model) {
  struct Forgetful final : tpe::TaskContainer {
    bool try_push(tpe::Task& task) override { return (void)tpe::Task(std::move(task)), true; }
    tpe::Task pop() override {
      return {[] {}};
    }
    [[nodiscard]] std::size_t size() const override { return 0; }
    std::vector<tpe::Task> extract_if(const std::function<bool(const tpe::Task&)>& /*matches*/) override { return {}; }
  };
  const Report report = explore([] {
    tpe::ThreadPoolExecutor pool(
        {.core_pool_size = 0, .maximum_pool_size = 1, .queue = tpe::custom_queue(std::make_unique<Forgetful>())});
    pool.execute([] {});
  });
  check_failure(report, Failure::model, "a pool breaks");
}

// ---- Searches of other kinds ----

TEST(a_search_that_runs_out_of_time_has_not_passed) {
  const auto large = [] {
    std::atomic<int> count = 0;
    std::array<std::jthread, 12> threads;
    for (std::jthread& thread : threads) thread = std::jthread([&] { ++count, ++count; });
  };
  const Report report = explore(large, {.time_limit = 100ms});
  CHECK_EQUAL(report.verdict, Verdict::cut_off);
  CHECK(!report.passed());
  CHECK_CONTAINS(report.explanation, "no pass");
}

TEST(random_runs_find_a_fault_and_repeat_by_their_seed) {
  const Report report = explore(lost_update, {.random_runs = 1000, .seed = 7});
  check_failure(report, Failure::expectation, "1 preemption");
  CHECK_EQUAL(explore(lost_update, {.random_runs = 1000, .seed = 7}).schedules, report.schedules);
  CHECK_EQUAL(replay(lost_update, report.schedule).failure, Failure::expectation);
  const Report sample = explore(two_increments, {.random_runs = 50});
  CHECK_EQUAL(sample.schedules, 50);
  CHECK_CONTAINS(sample.explanation, "not a search");
}

TEST(bad_options_and_schedules_are_refused) {
  CHECK_THROWS(std::invalid_argument, explore(two_increments, {.preemptions = -1}));
  CHECK_THROWS(std::invalid_argument, explore(two_increments, {.shard = 2, .shards = 2}));
  CHECK_THROWS(std::invalid_argument, replay(two_increments, "first, then second"));
  CHECK_THROWS(std::invalid_argument, replay(two_increments, "-/1"));
  CHECK_THROWS(std::logic_error, expect(true));
  check_failure(replay(two_increments, "900:1"), Failure::unsupported, "does not fit");
  check_failure(explore([] { choose(0); }), Failure::unsupported, "choose(0)");
  check_passed(replay(two_increments, " -\r\n"));
}

// ---- What it cannot see ----

TEST(a_blocking_system_call_is_unsupported) {
  std::array<int, 2> ends{};
  CHECK_EQUAL(pipe(ends.data()), 0);
  const int line = __LINE__;
  auto body = [&, byte = '\0']() mutable { expect(read(ends[0], &byte, 1) == 1); };
  const Report report = explore(body, {.time_limit = 1s});
  check_failure(report, Failure::unsupported, "main is blocked" + at_line(line + 1));
  CHECK_CONTAINS(report.explanation, "read");
}

// Its steps are the same in every run, but from the sixth on it writes where the other thread does.
TEST(an_access_is_checked_again_if_it_is_not_the_one_of_the_run_before) {
  auto body = [runs = 0]() mutable {
    std::array<int, 2> data{};
    std::atomic<int> steps = 0;
    const std::jthread other([&] { data[1] = 1, ++steps, ++steps; });
    std::this_thread::sleep_for(1s);
    data[++runs < 6 ? 0 : 1] = 2;
    choose(8);
  };
  check_failure(explore(body, {.preemptions = 0}), Failure::data_race, "writes it");
}

TEST(a_program_that_does_not_repeat_is_unsupported) {
  std::mt19937 random(1);
  const auto moody = [&] {
    if (random() % 2 == 0) two_increments();
  };
  auto restless = [runs = 0]() mutable { ++runs % 2 == 0 ? two_increments() : void(); };
  check_failure(explore(restless), Failure::unsupported, "does not repeat");
  check_failure(explore([&] { moody(), moody(), two_increments(); }), Failure::unsupported, "does not repeat");
  check_failure(explore([runs = 0]() mutable { expect(++runs == 1); }), Failure::unsupported, "does not repeat");
}

TEST(a_cache_that_fills_in_early_runs_is_no_obstacle) {
  std::mutex mutex;
  std::map<int, std::string> cache;
  const auto look_up = [&](int key) {
    std::unique_lock lock(mutex);
    if (cache.contains(key)) return;
    lock.unlock();
    std::string value(100, 'x');
    lock.lock();
    cache.emplace(key, std::move(value));
  };
  check_passed(explore([&] {
    std::atomic<int> key = 0;
    const std::jthread other([&] { look_up(++key); });
    look_up(key + 10);
  }));
  CHECK_EQUAL(cache.size(), 3);
  CHECK_EQUAL(cache.at(11), std::string(100, 'x'));
}

TEST(pools_and_threads_from_outside_are_unsupported) {
  tpe::ThreadPoolExecutor pool(tpe::fixed_pool(1));
  check_failure(explore([&] { pool.execute([] {}); }), Failure::unsupported, "created outside");
  CHECK_EQUAL(pool.submit([] { return 1; }).get(), 1);

  std::promise<void> promise;
  const std::shared_future<void> future = promise.get_future();
  check_failure(explore([&] { future.wait(); }), Failure::unsupported, "threads that it cannot see");
  check_failure(explore([] { static tpe::ThreadPoolExecutor lasting; }), Failure::unsupported, "is a static");
}

TEST(code_without_the_instrumentation_is_refused) {
  check_failure(explore(prebuilt::count_unseen), Failure::unsupported, "prebuilt::count_unseen");
  check_failure(explore(prebuilt::race_unseen), Failure::unsupported, "a thread is started by code");
}

TEST(calls_that_would_escape_are_refused) {
  check_failure(explore([] { std::quick_exit(0); }), Failure::unsupported, "exit");
  check_failure(explore([] { (void)explore([] {}); }), Failure::unsupported, "inside a run");
  const auto crowd = [] {
    for (int i = 0; i < 1000; ++i) std::jthread([] {}).join();
  };
  check_failure(explore(crowd), Failure::unsupported, "more than 255 threads");
}

// ---- The process ----

int recurse(const volatile char* outer) {
  const std::array<volatile char, 1000> frame{*outer};
  return frame[0] == 1 ? 0 : recurse(frame.data()) + frame[1];
}

TEST(it_goes_on_after_crashes_and_leaves_the_process_as_it_was) {
  const auto state = [] {
    struct sigaction on_fault{};
    sigaction(SIGSEGV, nullptr, &on_fault);
    itimerval timer{};
    getitimer(ITIMER_VIRTUAL, &timer);
    return std::tuple(on_fault.sa_handler, std::get_terminate(), timer.it_interval.tv_sec);
  };
  const auto before = state();
  for (int i = 0; i < 3; ++i) {
    check_failure(explore([] { std::abort(); }), Failure::crash, "abort");
    check_failure(explore([] { recurse(""); }), Failure::crash, "SIGSEGV");
    check_failure(explore(lost_update), Failure::expectation, "1 preemption");
    check_passed(explore(two_increments));
  }
  CHECK(state() == before);
}

TEST(a_lock_that_a_failed_run_held_is_free_again) {
  static std::mutex mutex;
  const auto body = [](bool holds) {
    const std::lock_guard lock(mutex);
    expect(holds);
  };
  check_failure(explore([&] { body(false); }), Failure::expectation, "guest_test.cc");
  check_passed(explore([&] { body(true); }));
  CHECK(std::unique_lock(mutex, std::try_to_lock).owns_lock());
}

TEST(what_the_body_records_outlives_the_search) {
  std::set<std::string> seen;
  check_passed(explore([&] { seen.insert(std::string(50, static_cast<char>('a' + choose(3)))); }));
  check_passed(explore([] { const std::vector<char> other(5000, 'z'); }));
  CHECK(seen == std::set{std::string(50, 'a'), std::string(50, 'b'), std::string(50, 'c')});
}

TEST(two_threads_may_search_at_once) {
  std::future<Report> other = std::async(std::launch::async, [] { return explore(lost_update); });
  check_passed(explore(two_increments));
  CHECK_EQUAL(other.get().failure, Failure::expectation);
}

}  // namespace
