// The pool's threads: what they start with, how they end, and factories that let the pool down.
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cfenv>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tests/unit/helpers.h"
#include "tpe/detail/platform/native_cpu_quota.h"

namespace tpe::testing {
namespace {

// ---- Leaving ----

TEST(one_slow_exit_holds_no_other_thread_back) {
  const Latch may_exit;
  ThreadPoolExecutor pool({.core_pool_size = 0, .keep_alive = 0s});
  pool.execute([may_exit] { thread_local const auto guard = on_destruction([may_exit] { may_exit.wait(); }); });
  settle();
  const std::int64_t before = process_status("Threads");
  for (int i = 0; i < 20; ++i) pool.submit(nothing).get(), settle();
  const std::int64_t after = process_status("Threads");
  may_exit.open();
  CHECK_EQUAL(after, before);
}

// ---- Factories that fail ----

TEST(a_failed_start_beside_live_workers_is_told_once_until_a_thread_starts_again) {
  Log log;
  ThreadPoolExecutor pool({.core_pool_size = 3, .on_error = log.on_error()});
  const std::string told = "tpe: a task is left to the other workers: no thread could be started (out of threads)";
  for (const std::string& expected : {told, told + " " += told}) {
    pool.set_thread_factory(default_thread_factory());
    pool.execute(nothing);
    pool.set_thread_factory(no_thread);
    for (int i = 0; i < 100; ++i) pool.submit(nothing).get();
    CHECK_EQUAL(log.text(), expected);
  }
}

TEST(a_worker_that_cannot_be_replaced_is_told_though_others_live) {
  Log log;
  ThreadPoolExecutor pool({.core_pool_size = 2, .on_error = log.on_error()});
  pool.prestart_all_core_threads();
  pool.set_thread_factory(no_thread);
  pool.execute([] { throw std::runtime_error("task"); });
  settle();
  CHECK_CONTAINS(log.text(), "task tpe: a worker was not replaced");
}

TEST(a_factory_that_drops_the_body_has_failed_to_start_a_thread) {
  ThreadPoolExecutor pool(
      {.thread_factory = [](const std::function<void()>& /*body*/) { return std::thread(nothing); }});
  CHECK_CONTAINS(message_of<RejectedExecution>([&] { pool.execute(nothing); }), "did not call its body");
  pool.close();
  CHECK(pool.is_terminated());
}

// Its first `count` threads end without calling their body, once the latch is open.
ThreadFactory deserting(int count, const Latch& go) {
  return [left = std::make_shared<std::atomic<int>>(count), go](std::function<void()> body) {
    return std::thread([deserts = --*left >= 0, go, body = std::move(body)] { deserts ? go.wait() : body(); });
  };
}

TEST(a_task_whose_thread_ends_without_calling_the_body_gets_another_or_goes_back_to_the_queue) {
  for (const int deserters : {1, 2}) {
    Log log;
    const Latch go;
    ThreadPoolExecutor pool(
        {.core_pool_size = 1, .thread_factory = deserting(deserters, go), .on_error = log.on_error()});
    Future<int> future = pool.submit([] { return 1; });
    pool.shutdown();
    go.open();
    CHECK_EQUAL(future.get(), 1);
    pool.close();
    CHECK_EQUAL(
        log.text(),
        "tpe: a worker needs another thread: no thread could be started (the factory's thread did not call its body)");
    CHECK(pool.stats().task_count == 1 && pool.stats().completed_task_count == 1);
  }
}

TEST(if_no_thread_ever_calls_its_body_close_still_returns_and_every_future_is_done) {
  for (const auto& [queue, fate] :
       {std::pair{&unbounded_queue, "close is dropping"}, {&synchronous_queue, "the task is dropped"}}) {
    std::atomic<int> reports = 0;
    Log log;
    const Latch go;
    ThreadPoolExecutor pool(
        {.core_pool_size = 1,
         .queue = queue(),
         .thread_factory = deserting(unlimited, go),
         .on_error = [&](TaskId id, const std::exception_ptr& e) { ++reports, log.on_error()(id, e); }});
    const Future<void> future = pool.submit(nothing);
    go.open();
    settle();
    for (int i = 0; i < 50; ++i) CHECK(!pool.try_execute(nothing));
    pool.close();
    CHECK(future.is_cancelled() && reports <= 3);
    CHECK_CONTAINS(log.text(), fate);
  }
}

// ---- The default factory ----

struct Inherited {
  int cpus;
  int policy = sched_getscheduler(0);
  int rounding = std::fegetround();

  Inherited() {
    cpu_set_t set;
    sched_getaffinity(0, sizeof set, &set);
    cpus = CPU_COUNT(&set);
  }
  bool operator==(const Inherited&) const = default;
};

TEST(workers_take_after_the_pools_creator_and_not_the_caller_that_started_them) {
  ThreadPoolExecutor pool;
  Future<Inherited> seen;
  std::jthread([&] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    const sched_param none{};
    sched_setscheduler(0, SCHED_BATCH, &none);
    std::fesetround(FE_UPWARD);
    seen = pool.submit([] { return Inherited(); });
  }).join();
  CHECK(seen.get() == Inherited());
}

TEST(a_stack_that_is_too_small_is_refused_at_once) {
  CHECK_CONTAINS(message_of<std::invalid_argument>([] { default_thread_factory({.stack_size = 4096}); }), "stack_size");
}

TEST(a_name_is_cut_between_characters) {
  ThreadPoolExecutor pool({.thread_factory = default_thread_factory({.name_prefix = "обработчик"})});
  std::array<char, 16> name{};
  pool.submit([&] { pthread_getname_np(pthread_self(), name.data(), name.size()); }).get();
  CHECK_EQUAL(std::string(name.data()), "обрабо-1");
}

int cpus_by_quota(const std::string& membership, const std::vector<std::pair<std::string, std::string>>& files) {
  std::string name = std::filesystem::temp_directory_path() / "cgroup-XXXXXX";
  const std::filesystem::path root = mkdtemp(name.data());
  std::ofstream(root / "membership") << membership;
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text << '\n';
  }
  const int cpus = detail::platform::cpus_allowed_by_quota(root / "membership", root).value_or(0);
  std::filesystem::remove_all(root);
  return cpus;
}

TEST(the_default_size_follows_a_containers_quota) {
  CHECK_EQUAL(cpus_by_quota("0::/\n", {{"cpu.max", "150000 100000"}}), 2);
  CHECK_EQUAL(cpus_by_quota("0::/\n", {{"cpu.max", "max 100000"}}), 0);
  CHECK_EQUAL(cpus_by_quota("0::/pod/app\n", {{"pod/cpu.max", "300000 100000"}, {"pod/app/cpu.max", "max 100000"}}), 3);
  CHECK_EQUAL(cpus_by_quota("0::/pod/app\n", {{"pod/cpu.max", "300000 100000"}, {"pod/app/cpu.max", "1000 100000"}}),
              1);
  const std::string version_1 = "5:cpuset:/x\n4:cpu,cpuacct:/hosts/path\n";
  const std::pair period{"cpu,cpuacct/cpu.cfs_period_us", "100000"};
  CHECK_EQUAL(cpus_by_quota(version_1, {period, {"cpu,cpuacct/cpu.cfs_quota_us", "400000"}}), 4);
  CHECK_EQUAL(cpus_by_quota(version_1, {period, {"cpu,cpuacct/cpu.cfs_quota_us", "-1"}}), 0);
  CHECK_EQUAL(cpus_by_quota("", {}), 0);
}

TEST(whatever_the_programs_locale_makes_of_a_space) {
  struct SpacedThousands : std::numpunct<char> {
    char do_thousands_sep() const override { return ' '; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new SpacedThousands()));
  const int cpus = cpus_by_quota("0::/\n", {{"cpu.max", "200000 100000"}});
  std::locale::global(before);
  CHECK_EQUAL(cpus, 2);
}

// ---- Wake-ups ----

// How many of `count` threads wake because of `action`, once all are asleep in `wait`.
template <class Wait, class Action, class Finish>
int threads_woken(int count, Wait wait, Action action, Finish finish) {
  std::vector<std::jthread> threads;
  threads.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) threads.emplace_back(wait);
  settle();
  const auto before = times_each_thread_slept();
  action();
  settle();
  const auto after = times_each_thread_slept();
  finish();
  return static_cast<int>(std::ranges::count_if(before, [&](const auto& thread) { return !after.contains(thread); }));
}

TEST(a_free_slot_wakes_a_few_blocked_producers_and_not_all) {
  ThreadPoolExecutor pool(one_worker(bounded_queue(1), block_policy()));
  const Occupy busy(pool);
  const TaskId queued = pool.submit(nothing).id();
  const int woken =
      threads_woken(40, [&] { pool.execute(nothing); }, [&] { pool.remove(queued); }, [&] { busy.release(); });
  CHECK(woken >= 1 && woken <= 5);
}

TEST(blocked_producers_get_in_by_the_order_in_which_they_came) {
  ThreadPoolExecutor pool(one_worker(bounded_queue(1), block_policy()));
  const Occupy busy(pool);
  Task task(nothing);
  TaskId queued = task.id();
  pool.execute(std::move(task));
  std::vector<TaskId> ids;
  std::vector<std::jthread> producers;
  for (int i = 0; i < 5; ++i) {
    task = nothing;
    ids.push_back(task.id());
    producers.emplace_back([&pool, own = std::move(task)]() mutable { pool.execute(std::move(own)); });
    settle();
  }
  int in_order = 0;
  for (const TaskId next : ids) in_order += pool.remove(std::exchange(queued, next)) ? 1 : 0, settle();
  busy.release();
  CHECK_EQUAL(in_order, 5);
}

TEST(a_change_that_sends_no_worker_away_leaves_their_keep_alive_running) {
  ThreadPoolExecutor pool(fixed_pool(2));
  pool.prestart_all_core_threads();
  const auto woken_by = [](auto change) { return threads_woken(0, nothing, change, nothing); };
  CHECK_EQUAL(woken_by([&] { pool.resize(2, 2), pool.resize(3, 4), pool.set_keep_alive(1h); }), 0);
  CHECK_EQUAL(woken_by([&] { pool.resize(2, 4); }), 2);
}

TEST(a_taker_stops_waiting_when_the_only_pending_task_is_rejected) {
  const Latch may_throw;
  ThreadPoolExecutor pool({.rejection_policy = [may_throw](Task /*task*/, Rejection& rejection) {
    may_throw.wait();
    throw RejectedExecution(rejection);
  }});
  pool.shutdown();
  CompletionService<void> service(pool);
  const std::jthread submitter([&] { reason_for_rejecting([&] { service.submit(nothing); }); });
  settle();
  std::atomic<bool> found_nothing = false;
  const std::jthread taker([&] { found_nothing = !service.poll(20s); });
  settle();
  may_throw.open();
  settle();
  CHECK(found_nothing.load());
}

TEST(a_finished_task_wakes_a_few_takers_and_the_last_wakes_them_all) {
  ThreadPoolExecutor pool(fixed_pool(2));
  CompletionService<void> service(pool);
  const Latch first;
  const Latch last;
  service.submit([first] { first.wait(); });
  service.submit([last] { last.wait(); });
  std::atomic<int> taken = 0;
  const int woken =
      threads_woken(40, [&] { taken += service.poll(forever) ? 1 : 0; }, [&] { first.open(); }, [&] { last.open(); });
  CHECK(woken <= 5 && taken == 2);
}

}  // namespace
}  // namespace tpe::testing
