// What only a whole process shows: its address space, its heap, forks, and threads that are ended by force.
#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <semaphore>

#include "tests/unit/helpers.h"

namespace tpe::testing {
namespace {

constexpr std::size_t stack_size = std::size_t{256} << 20;

// Leaves room for only so many more bytes.
class AddressLimit {
 public:
  explicit AddressLimit(std::size_t room) {
    getrlimit(RLIMIT_AS, &usual_);
    const rlimit tight{(static_cast<rlim_t>(process_status("VmSize")) * 1024) + room, usual_.rlim_max};
    CHECK_EQUAL(setrlimit(RLIMIT_AS, &tight), 0);
  }
  ~AddressLimit() { setrlimit(RLIMIT_AS, &usual_); }

 private:
  rlimit usual_{};
};

TEST(thread_creation_fails_for_real_under_a_limit_and_the_pool_recovers) {
  Log log;
  ThreadPoolExecutor pool({.thread_factory = default_thread_factory({.stack_size = stack_size})});
  std::optional<AddressLimit> limit(stack_size / 2);
  const std::string message = message_of<RejectedExecution>([&] { pool.execute(log.task("refused")); });
  limit.reset();
  CHECK_CONTAINS(message, "no_thread: no thread could be started (cannot start thread tpe-2");
  pool.execute(log.task("ran"));
  pool.close();
  CHECK_EQUAL(log.text(), "ran");
}

TEST(an_elastic_pool_joins_its_retired_threads_as_it_runs) {
  ThreadPoolExecutor pool(
      {.core_pool_size = 0, .keep_alive = 0s, .thread_factory = default_thread_factory({.stack_size = stack_size})});
  const std::int64_t kib_before = process_status("VmSize");
  for (int cycle = 0; cycle < 200; ++cycle) {
    pool.execute(nothing);
    settle();
  }
  const auto stacks_kept = static_cast<std::size_t>(process_status("VmSize") - kib_before) * 1024 / stack_size;
  CHECK(pool.stats().pool_size == 0 && process_status("Threads") == 1 && stacks_kept <= 2);
}

TEST(with_room_for_one_stack_workers_follow_each_other) {
  ThreadPoolExecutor pool(
      {.core_pool_size = 0, .keep_alive = 0s, .thread_factory = default_thread_factory({.stack_size = stack_size})});
  const AddressLimit limit(stack_size * 7 / 4);
  for (int i = 0; i < 200; ++i) {
    CHECK_EQUAL(pool.submit([i] { return i; }).get(), i);
    if (i % 10 == 0) settle();
  }
}

TEST(with_room_for_one_stack_a_worker_that_threw_stays_on) {
  Log log;
  ThreadPoolExecutor pool({.core_pool_size = 1,
                           .thread_factory = default_thread_factory({.stack_size = stack_size}),
                           .on_error = log.on_error()});
  const AddressLimit limit(stack_size * 7 / 4);
  const Occupy busy(pool);
  for (int i = 0; i < 2; ++i) pool.execute([] { throw std::runtime_error("task"); });
  Future<void> last = pool.submit(nothing);
  busy.release();
  settle();
  CHECK(last.is_done() && !last.is_cancelled());
  CHECK(log.text().starts_with("task tpe: a worker that was leaving stays on") && log.text().ends_with(") task"));
  CHECK_EQUAL(printed(pool.stats()), printed(Stats{RunState::running, 1, 0, 1, 0, 4, 4, 0}));
}

TEST(a_queue_that_has_grown_gives_all_its_memory_back_once_it_is_empty) {
  ThreadPoolExecutor pool(single_thread());
  const Occupy busy(pool);
  const std::size_t before = mallinfo2().uordblks;
  for (int i = 0; i < 10'000; ++i) pool.execute(nothing);
  busy.release();
  settle();
  CHECK(mallinfo2().uordblks < before + 4000);  // less than one segment
}

// A signal handler keeps the waiter from looking until the idleness is over.
TEST(await_idle_counts_an_idleness_that_has_ended_by_the_time_it_wakes) {
  static std::binary_semaphore may_look(0);
  (void)std::signal(SIGUSR1, [](int /*signal*/) { may_look.acquire(); });  // NOLINT(bugprone-signal-handler)
  ThreadPoolExecutor pool(single_thread());
  const Occupy first(pool);
  std::atomic<bool> has_returned = false;
  std::jthread waiter([&] { has_returned = pool.await_idle(); });
  settle();
  pthread_kill(waiter.native_handle(), SIGUSR1);
  settle();
  first.release();
  settle();
  const Occupy second(pool);
  may_look.release();
  settle();
  CHECK(has_returned.load());
}

// ---- Threads that are ended by force ----

TEST(pthread_exit_or_pthread_cancel_in_a_task_is_an_abrupt_exit) {
  const std::vector<std::function<void()>> endings{
      [] { pthread_exit(nullptr); }, [] { pthread_cancel(pthread_self()), this_task::sleep_for(forever); },
      [] { pthread_cancel(pthread_self()), pause(); }};
  for (const auto& end_thread : endings) {
    Log log;
    ThreadPoolExecutor pool(
        {.core_pool_size = 1,
         .after_execute = [&](const Task& /*task*/, const std::exception_ptr& e) { log.add(e ? "failed" : "ok"); },
         .on_error = log.on_error()});
    const auto captured = std::make_shared<int>();
    pool.execute([&end_thread, captured] { end_thread(); });
    CHECK_THROWS(Cancelled, pool.submit([&end_thread, captured] { end_thread(); }).get());
    CHECK_EQUAL(pool.submit([] { return 1; }).get(), 1);
    pool.close();
    const std::string told = "failed its thread was ended by pthread_exit or pthread_cancel ";
    CHECK_EQUAL(log.text(), told + told + "ok");
    CHECK(captured.use_count() == 1 && pool.stats().completed_task_count == 3);
  }
}

TEST(a_pthread_cancel_that_its_task_outruns_does_not_reach_the_next) {
  Log log;
  ThreadPoolExecutor pool({.core_pool_size = 1, .on_error = log.on_error()});
  pool.execute([] { pthread_cancel(pthread_self()); });
  pool.submit([] { pthread_testcancel(); }).get();
  CHECK_CONTAINS(log.text(), "pthread_cancel");
}

TEST(a_pthread_cancel_of_an_idle_worker_does_no_harm_to_the_queue) {
  for (const auto queue : {&unbounded_queue, &synchronous_queue}) {
    ThreadPoolExecutor pool(
        {.core_pool_size = 1, .queue = queue(), .on_error = [](TaskId, const std::exception_ptr&) {}});
    const pthread_t worker = pool.submit(pthread_self).get();
    settle();
    pthread_cancel(worker);
    for (int i = 0; i < 2; ++i) settle(), CHECK_EQUAL(pool.submit([i] { return i; }).get(), i);
  }
}

TEST(a_pending_pthread_cancel_does_not_strike_in_a_captures_destructor) {
  Log log;
  ThreadPoolExecutor pool({.core_pool_size = 1, .on_error = log.on_error()});
  const auto task = [] {
    return [guard = on_destruction(pthread_testcancel)] { return pthread_cancel(pthread_self()), 7; };
  };
  pool.execute(task());
  CHECK_EQUAL(pool.submit(task()).get(), 7);
  pool.close();
  CHECK_EQUAL(pool.stats().completed_task_count, 2);
}

TEST(a_thread_that_ends_inside_after_execute_loses_no_error) {
  Log log;
  ThreadPoolExecutor pool({.after_execute = [](const Task&, const std::exception_ptr&) { pthread_exit(nullptr); },
                           .on_error = log.on_error()});
  pool.execute([] { throw std::runtime_error("task"); });
  pool.close();
  CHECK_EQUAL(log.text(), "task its thread was ended by pthread_exit or pthread_cancel");
}

// ---- Forks ----

TEST(a_child_that_returns_from_the_task_that_forked_it_runs_none_of_its_parents_tasks) {
  ThreadPoolExecutor pool(single_thread());
  const Occupy busy(pool);
  Future<pid_t> child = pool.submit(fork);
  pool.execute([parent = getpid()] { getpid() == parent ? void() : std::_Exit(2); });
  busy.release();
  int status = -1;
  waitpid(child.get(), &status, 0);
  CHECK(WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILURE);
}

bool refuses_work_in_a_child(ThreadPoolExecutor& pool) {
  const std::string message = message_of<RejectedExecution>([&] { pool.submit(nothing); });
  pool.set_core_pool_size(4);
  pool.close();
  return message.find("fork") != std::string::npos && !pool.try_execute(nothing) && pool.is_terminated() &&
         pool.await_idle() && pool.await_termination() && pool.shutdown_now().empty() && pool.core_pool_size() == 1 &&
         ThreadPoolExecutor().submit([] { return true; }).get();
}

TEST(a_pool_that_is_inherited_across_a_fork_rejects_and_can_be_destroyed) {
  auto pool = std::make_unique<ThreadPoolExecutor>(one_worker(unbounded_queue(), discard_policy()));
  const Occupy busy(*pool);
  const pid_t parent = getpid();
  pool->execute([guard = on_destruction([parent] { getpid() == parent ? void() : std::_Exit(2); })] {});
  settle();
  const pid_t child = fork();
  if (child == 0) {
    try {
      const bool is_right = refuses_work_in_a_child(*pool);
      pool.reset();
      std::_Exit(is_right ? 0 : 1);
    } catch (...) {
      std::_Exit(3);
    }
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK_EQUAL(status, 0);
  busy.release();
  CHECK_EQUAL(pool->submit([] { return 1; }).get(), 1);
}

}  // namespace
}  // namespace tpe::testing
