// Construction, execute's four steps, the queues, and reconfiguration.
#include <pthread.h>
#include <sched.h>

#include <array>
#include <atomic>

#include "src/scenario/options_for.h"
#include "tests/unit/helpers.h"

namespace tpe::testing {
namespace {

using namespace audit;

std::string refusal_of(Options options) {
  return message_of<std::invalid_argument>([&] { const ThreadPoolExecutor pool(std::move(options)); });
}

TEST(bad_options_are_refused_by_name_and_value) {
  CHECK_CONTAINS(refusal_of({.core_pool_size = -3}), "core_pool_size must be at least 0, not -3");
  CHECK_CONTAINS(refusal_of({.maximum_pool_size = 0}), "maximum_pool_size must be at least 1, not 0");
  CHECK_CONTAINS(refusal_of({.core_pool_size = 3, .maximum_pool_size = 2}),
                 "maximum_pool_size 2 is below core_pool_size 3");
  CHECK_CONTAINS(refusal_of({.keep_alive = -5ns}), "keep_alive must be at least 0, not -5 ns");
  CHECK_CONTAINS(refusal_of({.keep_alive = 0s, .allow_core_thread_timeout = true}), "allow_core_thread_timeout");
  CHECK_CONTAINS(refusal_of({.queue = Queue()}), "queue must not be empty");
  CHECK_CONTAINS(refusal_of({.thread_factory = nullptr}), "thread_factory");
  CHECK_CONTAINS(refusal_of({.rejection_policy = nullptr}), "rejection_policy");
  CHECK_CONTAINS(message_of<std::invalid_argument>([] { bounded_queue(0); }), "capacity must be at least 1, not 0");
  CHECK_THROWS(std::invalid_argument, lifo_queue(-1));
  CHECK_THROWS(std::invalid_argument, custom_queue(nullptr));
  auto filled = std::make_unique<DequeContainer>();
  Task task(nothing);
  filled->try_push(task);
  CHECK_THROWS(std::invalid_argument, custom_queue(std::move(filled)));
}

TEST(default_sizes_follow_the_cpus_this_process_may_use) {
  int core_on_one_cpu = 0;
  std::jthread([&] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    core_on_one_cpu = ThreadPoolExecutor().core_pool_size();
  }).join();
  CHECK_EQUAL(core_on_one_cpu, 1);
  CHECK_EQUAL(ThreadPoolExecutor({.maximum_pool_size = 1}).core_pool_size(), 1);
  CHECK_EQUAL(ThreadPoolExecutor({.core_pool_size = 0}).maximum_pool_size(), 1);
  CHECK_EQUAL(printed(ThreadPoolExecutor().stats()), printed(Stats()));
}

TEST(presets) {
  const ThreadPoolExecutor fixed(fixed_pool(3));
  CHECK(fixed.core_pool_size() == 3 && fixed.maximum_pool_size() == 3 && fixed.keep_alive() == 0s);
  CHECK_EQUAL(ThreadPoolExecutor(single_thread()).maximum_pool_size(), 1);

  ThreadPoolExecutor cached(cached_pool());
  CHECK(cached.core_pool_size() == 0 && cached.maximum_pool_size() == unlimited && cached.keep_alive() == 60s);
  const Occupy first(cached);
  (void)Occupy(cached);
  settle();
  const Occupy reuses_the_idle_worker(cached);
  CHECK_EQUAL(cached.stats().largest_pool_size, 2);
}

TEST(execute_fills_the_core_then_the_queue_then_grows_then_rejects) {
  ThreadPoolExecutor pool({.core_pool_size = 1, .maximum_pool_size = 2, .queue = bounded_queue(1)});
  const Occupy core(pool);
  pool.execute(nothing);
  CHECK_EQUAL(pool.stats().pool_size, 1);
  const Occupy extra(pool);
  CHECK_EQUAL(message_of<RejectedExecution>([&] { pool.execute(nothing); }),
              "tpe: task rejected, saturated [running, pool size 2, active 2, largest 2, queued 1, tasks 3, "
              "completed 0, rejected 1]");
}

TEST(below_core_a_task_gets_a_new_worker_even_if_one_is_idle) {
  ThreadPoolExecutor pool(fixed_pool(2));
  pool.submit(nothing).get();
  settle();
  pool.execute(nothing);
  CHECK_EQUAL(pool.stats().pool_size, 2);
}

TEST(an_unbounded_queue_never_grows_the_pool_past_core_or_one) {
  ThreadPoolExecutor pool({.core_pool_size = 0, .maximum_pool_size = 8});
  const Occupy only(pool);
  for (int i = 0; i < 10; ++i) pool.execute(nothing);
  CHECK_EQUAL(pool.stats().largest_pool_size, 1);
}

TEST(try_execute_leaves_a_refused_task_with_its_caller) {
  ThreadPoolExecutor pool(one_worker(synchronous_queue()));
  const Occupy busy(pool);
  Task task(nothing);
  CHECK(!pool.try_execute(std::move(task)));
  CHECK(task && pool.stats().rejected_count == 0);  // NOLINT(bugprone-use-after-move)
  busy.release();
  settle();
  CHECK(pool.try_execute(std::move(task)));
  CHECK(!task);  // NOLINT(bugprone-use-after-move)
}

// Queues a, b, c and d, with b and c urgent, and removes e. They are run by the worker, or drained and run by hand.
std::string order_of(Queue queue, bool drain) {
  Log log;
  ThreadPoolExecutor pool(one_worker(std::move(queue)));
  const Occupy busy(pool);
  pool.execute(log.task("a"));
  pool.execute(log.task("b"), {5});
  Task removed(log.task("e"));
  const TaskId id = removed.id();
  pool.execute(std::move(removed));
  pool.execute(log.task("c"), {5});
  pool.execute(log.task("d"));
  CHECK(pool.remove(id) && !pool.remove(id) && !pool.remove(TaskId()));
  for (Task& task : drain ? pool.shutdown_now() : std::vector<Task>()) task();
  busy.release();
  pool.close();
  return log.text();
}

TEST(each_queue_runs_and_drains_in_its_own_order) {
  for (const bool drain : {false, true}) {
    CHECK_EQUAL(order_of(unbounded_queue(), drain), "a b c d");
    CHECK_EQUAL(order_of(bounded_queue(5), drain), "a b c d");
    CHECK_EQUAL(order_of(prioritized_queue(), drain), "b c a d");
    CHECK_EQUAL(order_of(lifo_queue(), drain), "d c b a");
    CHECK_EQUAL(order_of(custom_queue(std::make_unique<DequeContainer>()), drain), "a b c d");
  }
}

TEST(capacities_are_exact_and_purging_frees_slots) {
  for (const auto make_queue : {bounded_queue, prioritized_queue, lifo_queue, +[](int capacity) {
                                  return custom_queue(std::make_unique<DequeContainer>(capacity));
                                }}) {
    ThreadPoolExecutor pool(one_worker(make_queue(200)));
    const Occupy busy(pool);
    std::vector<Future<void>> futures;
    while (auto future = pool.try_submit(nothing)) futures.push_back(*std::move(future));
    CHECK_EQUAL(futures.size(), 200);
    for (std::size_t i = 0; i < futures.size(); i += 2) futures[i].cancel(false);
    CHECK(!pool.try_execute(nothing));
    pool.purge_cancelled();
    CHECK_EQUAL(pool.stats().queue_size, 100);
    CHECK(pool.try_execute(nothing));
    busy.release();
    CHECK(pool.await_idle() && pool.stats().completed_task_count == 102 && futures.back().is_done());
  }
}

TEST(fifo_order_holds_across_segments_and_bursts) {
  ThreadPoolExecutor pool(single_thread());
  int next = 0;
  for (int i = 0; i < 20'000; ++i) {
    pool.execute([&next, i] { next += next == i ? 1 : 0; });
    if (i % 5000 == 0) settle();
  }
  pool.close();
  CHECK_EQUAL(next, 20'000);
}

TEST(a_synchronous_queue_holds_nothing_to_take_back) {
  ThreadPoolExecutor pool(cached_pool());
  Future<void> future = pool.submit(nothing);
  pool.purge_cancelled();
  CHECK(!pool.remove(future.id()) && pool.shutdown_now().empty());
}

TEST(keep_alive_retires_workers_down_to_core_or_with_core_timeout_to_none) {
  ThreadPoolExecutor pool({.core_pool_size = 1, .maximum_pool_size = 3, .queue = synchronous_queue()});
  (void)std::array{Occupy(pool), Occupy(pool), Occupy(pool)};
  settle();
  CHECK_EQUAL(pool.stats().pool_size, 3);
  pool.set_keep_alive(1ns);
  settle();
  CHECK_EQUAL(pool.stats().pool_size, 1);
  pool.set_keep_alive(2ms);
  pool.allow_core_thread_timeout(true);
  eventually([&] { return pool.stats().pool_size == 0; });
  CHECK(pool.allows_core_thread_timeout() && pool.stats().completed_task_count == 3);
}

TEST(report_the_last_worker_timing_out_strands_no_task) {
  ThreadPoolExecutor pool({.core_pool_size = 0, .keep_alive = 1us});
  for (int i = 0; i < 2000; ++i) CHECK_EQUAL(pool.submit([i] { return i; }).get(), i);
}

TEST(raising_core_starts_workers_for_queued_tasks_and_lowering_maximum_retires_them) {
  ThreadPoolExecutor pool({.core_pool_size = 1, .maximum_pool_size = 9});
  const Occupy busy(pool);
  const Latch go;
  for (int i = 0; i < 2; ++i) pool.execute([go] { go.wait(); });
  pool.set_core_pool_size(5);
  settle();
  const Stats grown = pool.stats();
  go.open();
  CHECK(grown.pool_size == 3 && grown.active_count == 3);
  pool.set_core_pool_size(1);
  pool.set_maximum_pool_size(1);
  settle();
  CHECK_EQUAL(pool.stats().pool_size, 1);
}

TEST(deviation_7_a_setter_refuses_what_the_constructor_does_and_changes_nothing) {
  ThreadPoolExecutor pool(fixed_pool(2));
  CHECK_THROWS(std::invalid_argument, pool.set_core_pool_size(3));
  CHECK_THROWS(std::invalid_argument, pool.set_maximum_pool_size(1));
  CHECK_THROWS(std::invalid_argument, pool.resize(-1, 5));
  CHECK_THROWS(std::invalid_argument, pool.set_keep_alive(-1s));
  CHECK_THROWS(std::invalid_argument, pool.allow_core_thread_timeout(true));
  CHECK_THROWS(std::invalid_argument, pool.set_thread_factory(nullptr));
  CHECK_THROWS(std::invalid_argument, pool.set_rejection_policy(nullptr));
  CHECK(pool.core_pool_size() == 2 && pool.maximum_pool_size() == 2 && !pool.allows_core_thread_timeout());
}

TEST(report_resize_works_in_both_directions) {
  ThreadPoolExecutor pool(fixed_pool(2));
  pool.resize(5, 6);
  CHECK(pool.core_pool_size() == 5 && pool.maximum_pool_size() == 6);
  pool.resize(0, 1);
  CHECK(pool.core_pool_size() == 0 && pool.maximum_pool_size() == 1);
}

TEST(deviation_6_a_maximum_past_the_capacity_is_bounded_not_wrapped) {
  ThreadPoolExecutor pool({.core_pool_size = 0, .maximum_pool_size = 1 << 29, .queue = synchronous_queue()});
  CHECK(pool.try_execute(nothing) && pool.maximum_pool_size() == 1 << 29);
}

TEST(prestart) {
  ThreadPoolExecutor pool(fixed_pool(3));
  CHECK(pool.prestart_core_thread());
  CHECK_EQUAL(pool.prestart_all_core_threads(), 2);
  CHECK(!pool.prestart_core_thread() && pool.stats().pool_size == 3);
}

TEST(the_default_factory_names_threads_and_sizes_their_stacks) {
  constexpr std::size_t stack_size = std::size_t{20} << 20;
  ThreadPoolExecutor pool({.thread_factory = default_thread_factory({"a-rather-long-prefix", stack_size})});
  const auto [name, size] = pool.submit([] {
                                  std::array<char, 16> text{};
                                  pthread_getname_np(pthread_self(), text.data(), text.size());
                                  pthread_attr_t attributes;
                                  std::size_t bytes = 0;
                                  pthread_getattr_np(pthread_self(), &attributes);
                                  pthread_attr_getstacksize(&attributes, &bytes);
                                  pthread_attr_destroy(&attributes);
                                  return std::pair(std::string(text.data()), bytes);
                                })
                                .get();
  CHECK_EQUAL(name, "a-rather-long-1");
  CHECK(size >= stack_size);
}

TEST(a_factory_and_a_policy_can_be_replaced) {
  Log log;
  ThreadPoolExecutor pool(one_worker(synchronous_queue()));
  pool.set_thread_factory([&log](std::function<void()> body) {
    log.add("factory");
    return std::thread(std::move(body));
  });
  pool.set_rejection_policy([&log](Task /*task*/, Rejection& /*rejection*/) { log.add("policy"); });
  const Occupy busy(pool);
  pool.execute(nothing);
  CHECK_EQUAL(log.text(), "factory policy");
}

// Counts the moves of tasks, which is the work that a removal does.
struct CountsMoves {
  explicit CountsMoves(int& counter) : moves(&counter) {}
  CountsMoves(CountsMoves&& other) noexcept : moves(other.moves) { ++*moves; }
  void operator()() const {}
  int* moves;
};

TEST(remove_touches_only_the_tasks_ahead_of_its_own_and_keeps_the_order) {
  int moves = 0;
  ThreadPoolExecutor pool(single_thread());
  const Occupy busy(pool);
  std::vector<TaskId> ids;
  for (int i = 0; i < 1000; ++i) {
    Task task{CountsMoves(moves)};
    ids.push_back(task.id());
    pool.execute(std::move(task));
  }
  moves = 0;
  CHECK(pool.remove(ids[0]) && pool.remove(ids[2]) && moves < 20);
  CHECK(pool.remove(ids[999]) && pool.remove(ids[500]) && !pool.remove(ids[500]));
  for (const int gone : {999, 500, 2, 0}) ids.erase(ids.begin() + gone);
  CHECK(std::ranges::equal(pool.shutdown_now(), ids, {}, &Task::id));
}

}  // namespace
}  // namespace tpe::testing
