// Programs that use tpe, whose pools are held to the model meanwhile.
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <latch>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "tests/check/programs/twins.h"
#include "tpe/tpe.h"

namespace {

using namespace std::chrono_literals;
using tpe::ThreadPoolExecutor;
using tpe::check::expect;

TWINS(tasks_that_share_a_counter, data_race, 0, {.preemptions = 1}) {
  int count = 0;
  ThreadPoolExecutor pool(tpe::fixed_pool(is_mended ? 1 : 2));
  const auto add = [&] {
    std::this_thread::sleep_for(1s);
    ++count;
  };
  pool.execute(add);
  pool.execute(add);
}

TWINS(is_shutdown_asked_before_execute, exception, 1, {}) {
  ThreadPoolExecutor pool(tpe::fixed_pool(1));
  const std::jthread stopper([&] { pool.shutdown(); });
  try {
    if (!pool.is_shutdown()) pool.execute([] {});
  } catch (const tpe::RejectedExecution&) {
    if (!is_mended) throw;
  }
}

TWINS(task_that_waits_for_its_own_pool, deadlock, 0, {.preemptions = 1}) {
  ThreadPoolExecutor pool(tpe::fixed_pool(is_mended ? 2 : 1));
  expect(pool.submit([&] { return pool.submit([] { return 1; }).get(); }).get() == 1);
}

TWINS(data_destroyed_before_the_pool, use_after_free, 0, {}) {
  ThreadPoolExecutor pool(tpe::fixed_pool(1));
  const std::vector<int> data(10, 1);
  pool.execute([first = data.data()] { expect(*first == 1); });
  if (is_mended) pool.close();
}

TWINS(close_under_the_lock_that_a_task_needs, deadlock, 0, {}) {
  std::mutex mutex;
  ThreadPoolExecutor pool(tpe::fixed_pool(1));
  pool.execute([&] { const std::lock_guard lock(mutex); });
  std::unique_lock lock(mutex);
  if (is_mended) lock.unlock();
  pool.close();
}

TWINS(tasks_returned_by_shutdown_now_are_forgotten, expectation, 0, {}) {
  std::atomic<std::size_t> done = 0;
  ThreadPoolExecutor pool(tpe::fixed_pool(1));
  for (int i = 0; i < 2; ++i) pool.execute([&] { ++done; });
  const std::size_t unrun = pool.shutdown_now().size();
  pool.close();
  expect(done + (is_mended ? unrun : 0) == 2);
}

TWINS(two_stages_closed_in_the_wrong_order, expectation, 0, {.preemptions = 1}) {
  std::atomic<int> stored = 0;
  ThreadPoolExecutor store(tpe::fixed_pool(1));
  ThreadPoolExecutor parse(tpe::fixed_pool(1));
  store.set_rejection_policy(tpe::discard_policy());
  parse.execute([&] { store.execute([&] { ++stored; }); });
  (is_mended ? parse : store).close();
  (is_mended ? store : parse).close();
  expect(stored == 1);
}

TWINS(task_that_ignores_its_stop_token, deadlock, 0, {}) {
  std::latch has_started(1);
  std::latch may_end(1);
  ThreadPoolExecutor pool(tpe::fixed_pool(1));
  auto future = pool.submit([&](const std::stop_token& stop) {
    const std::stop_callback end(is_mended ? stop : std::stop_token(), [&] { may_end.count_down(); });
    has_started.count_down();
    may_end.wait();
  });
  has_started.wait();
  pool.shutdown_now();
}

TWINS(no_thread_for_the_first_task, exception, 0, {.spawn_failures = 2}) {
  int runs = 0;
  tpe::Options options = tpe::fixed_pool(1);
  options.on_error = [](tpe::TaskId, const std::exception_ptr&) {};
  ThreadPoolExecutor pool(std::move(options));
  try {
    pool.submit([&] { ++runs; }).get();
  } catch (const tpe::RejectedExecution&) {
    if (!is_mended) throw;
    ++runs;
  }
  expect(runs == 1);
}

TWINS(worker_expected_to_leave_too_soon, expectation, 0, {}) {
  ThreadPoolExecutor pool(tpe::cached_pool());
  pool.execute([] {});
  std::this_thread::sleep_for(is_mended ? 61s : 59s);
  expect(pool.stats().pool_size == 0);
}

// The pool is at rest in the middle of its steps, which the model must not hold against it.
TWINS(hooks_and_a_factory_that_sleep, expectation, 0, {.preemptions = 1}) {
  std::atomic<bool> has_terminated = false;
  tpe::Options options = tpe::fixed_pool(1);
  options.thread_factory = [](std::function<void()> body) {
    std::this_thread::sleep_for(1s);
    return tpe::Thread(std::thread([body = std::move(body)] {
      std::this_thread::sleep_for(1s);
      body();
    }));
  };
  options.before_execute = [](const tpe::Task&) { std::this_thread::sleep_for(1s); };
  options.on_error = [](tpe::TaskId, const std::exception_ptr&) { std::this_thread::sleep_for(1s); };
  options.terminated = [&] {
    std::this_thread::sleep_for(1s);
    has_terminated = true;
  };
  ThreadPoolExecutor pool(std::move(options));
  pool.execute([] { throw 1; });
  pool.execute([] { pthread_exit(nullptr); });
  pool.shutdown();
  (void)pool.await_termination(is_mended ? 1min : 2s);
  expect(has_terminated);
}

// Moving such a task counts references, in the middle of the queue's steps.
TWINS(tasks_that_copy_when_they_move, expectation, 0, {.preemptions = 1}) {
  const auto count = std::make_shared<std::atomic<int>>(0);
  ThreadPoolExecutor pool(tpe::fixed_pool(2));
  pool.prestart_all_core_threads();
  pool.execute([count] { ++*count; });
  is_mended ? pool.close() : pool.shutdown();
  expect(*count == 1);
}

}  // namespace
