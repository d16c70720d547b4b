// Threads that cannot be started, and an exception from every kind of user callback.
#include <unistd.h>

#include <atomic>
#include <cstdio>

#include "src/scenario/options_for.h"
#include "tests/unit/helpers.h"

namespace tpe::testing {
namespace {

using namespace audit;

auto throwing(const char* what) {
  return [what](const auto&... /*anything*/) { throw std::runtime_error(what); };
}

// ---- Exceptions ----

TEST(hooks_surround_each_task_and_see_its_exception) {
  Log log;
  Task task(throwing("task"));
  const TaskId id = task.id();
  ThreadPoolExecutor pool({.before_execute = [&](const Task& t) { log.add(t.id() == id ? "before" : "?"); },
                           .after_execute =
                               [&](const Task& t, const std::exception_ptr& e) {
                                 log.add(t.id() == id ? "after:" + std::string(detail::what(e)) : "?");
                               },
                           .on_error =
                               [&](TaskId at, const std::exception_ptr& e) {
                                 log.add(at == id ? "error:" + std::string(detail::what(e)) : "?");
                               }});
  pool.execute(std::move(task));
  pool.await_idle();
  CHECK_EQUAL(log.text(), "before after:task error:task");
}

TEST(report_a_throwing_task_keeps_the_counts_right_and_its_worker_is_replaced) {
  std::atomic<int> threads = 0;
  ThreadPoolExecutor pool(
      {.core_pool_size = 1,
       .thread_factory = [&](std::function<void()> body) { return ++threads, std::thread(std::move(body)); },
       .on_error = throwing("swallowed")});
  const Occupy busy(pool);
  for (int i = 0; i < 5; ++i) pool.execute(throwing("task"));
  busy.release();
  pool.await_idle();
  settle();
  CHECK_EQUAL(printed(pool.stats()), printed(Stats{RunState::running, 1, 0, 1, 0, 6, 6, 0}));
  CHECK_EQUAL(threads.load(), 6);
}

TEST(deviation_6_a_throwing_hook_is_called_once_and_reported) {
  const auto outcome = [](Options options, const std::function<void()>& body) {
    Log log;
    options.on_error = log.on_error();
    ThreadPoolExecutor pool(std::move(options));
    pool.execute([&] { log.add("ran"), body(); });
    pool.close();
    CHECK(pool.is_terminated() && pool.stats().completed_task_count == 1);
    return log.text();
  };
  CHECK_EQUAL(outcome({.before_execute = throwing("before"), .after_execute = throwing("after")}, nothing), "before");
  CHECK_EQUAL(outcome({.after_execute = throwing("after")}, nothing), "ran after");
  CHECK_EQUAL(outcome({.after_execute = throwing("after")}, throwing("task")), "ran task after");
  CHECK_EQUAL(outcome({.terminated = throwing("terminated")}, nothing), "ran terminated");
}

TEST(by_default_an_error_is_one_line_on_standard_error) {
  std::FILE* file = std::tmpfile();
  const int standard_error = dup(STDERR_FILENO);
  dup2(fileno(file), STDERR_FILENO);
  Task task(throwing("two\nlines"));
  const TaskId id = task.id();
  ThreadPoolExecutor({.terminated = [] { throw 42; }}).execute(std::move(task));  // NOLINT(hicpp-exception-baseclass)
  dup2(standard_error, STDERR_FILENO);
  close(standard_error);
  std::string text(200, '\0');
  text.resize(static_cast<std::size_t>(pread(fileno(file), text.data(), text.size(), 0)));
  (void)std::fclose(file);
  CHECK_EQUAL(text,
              "tpe: task " + printed(id) + " failed: two lines\ntpe: an exception not derived from std::exception\n");
}

TEST(an_exception_from_a_policy_or_a_callables_constructor_reaches_the_caller) {
  ThreadPoolExecutor pool({.rejection_policy = throwing("policy")});
  struct Uncopyable {
    Uncopyable() = default;
    Uncopyable(const Uncopyable& /*other*/) { throw std::runtime_error("copy"); }
    void operator()() const {}
  } const callable;
  CHECK_EQUAL(message_of<std::runtime_error>([&] { pool.execute(callable); }), "copy");
  CHECK_EQUAL(message_of<std::runtime_error>([&] { pool.submit(callable); }), "copy");
  pool.shutdown();
  CHECK_EQUAL(message_of<std::runtime_error>([&] { pool.submit(nothing); }), "policy");
  CHECK(pool.stats().task_count == 0 && pool.stats().rejected_count == 1);
}

// Each member throws as often as it is told to.
struct FaultyContainer final : DequeContainer {
  static void maybe_throw(std::atomic<int>& times, const char* what) {
    if (times == 0) return;
    --times;
    throw std::runtime_error(what);
  }
  bool try_push(Task& task) override { return maybe_throw(push_faults, "push"), DequeContainer::try_push(task); }
  Task pop() override { return maybe_throw(pop_faults, "pop"), DequeContainer::pop(); }
  std::vector<Task> extract_if(const std::function<bool(const Task&)>& matches) override {
    return maybe_throw(extract_faults, "extract"), DequeContainer::extract_if(matches);
  }
  std::atomic<int> push_faults = 0, pop_faults = 0, extract_faults = 0;
};

struct PoolOnFaultyContainer {
  Log log;
  FaultyContainer& container = *new FaultyContainer;
  ThreadPoolExecutor pool{{.core_pool_size = 1,
                           .queue = custom_queue(std::unique_ptr<TaskContainer>(&container)),
                           .on_error = log.on_error()}};
};

TEST(an_exception_from_a_container_loses_no_task) {
  PoolOnFaultyContainer p;
  const Occupy busy(p.pool);
  p.container.push_faults = 1;
  CHECK_EQUAL(message_of<std::runtime_error>([&] { p.pool.execute(p.log.task("refused")); }), "push");
  Future<void> queued = p.pool.submit(p.log.task("ran"));
  p.container.extract_faults = 2;
  CHECK_THROWS(std::runtime_error, p.pool.remove(queued.id()));
  CHECK_THROWS(std::runtime_error, p.pool.purge_cancelled());
  p.container.pop_faults = 1;
  busy.release();
  p.pool.await_idle();
  CHECK(p.log.text() == "pop ran" && p.pool.stats().task_count == 2);
}

TEST(what_a_container_will_not_give_back_is_reported) {
  PoolOnFaultyContainer p;
  p.pool.set_thread_factory(no_thread);
  p.container.extract_faults = 1;
  Future<void> stuck = p.pool.submit(nothing);  // it cannot be withdrawn, so it is accepted
  CHECK(p.log.text().starts_with("extract tpe: queued tasks have no worker"));
  p.container.pop_faults = 2;
  p.pool.close();
  CHECK(p.log.text().ends_with("pop pop") && p.pool.is_terminated());
  CHECK(p.pool.shutdown_now().size() == 1);
  CHECK(stuck.is_cancelled());
}

// ---- Threads that cannot be started ----

TEST(report_when_execute_throws_for_want_of_a_thread_the_task_never_runs) {
  const ThreadFactory returns_none = [](const std::function<void()>& /*body*/) { return Thread(); };
  const ThreadFactory starts_one_and_throws = [](std::function<void()> body) -> Thread {
    std::thread(std::move(body)).detach();
    throw std::runtime_error("after starting");
  };
  for (const auto& [factory, cause] :
       {std::pair{ThreadFactory(no_thread), "no_thread: no thread could be started (out of threads)"},
        {returns_none, "the factory returned none"},
        {starts_one_and_throws, "after starting"},
        {default_thread_factory({.stack_size = std::size_t{1} << 62}), "with stack_size 4611686018427387904: "}}) {
    Log log;
    ThreadPoolExecutor pool({.thread_factory = factory, .on_error = log.on_error()});
    CHECK_CONTAINS(message_of<RejectedExecution>([&] { pool.execute(log.task("refused")); }), cause);
    pool.set_thread_factory(default_thread_factory());
    pool.execute(log.task("ran"));
    pool.close();
    CHECK(log.text() == "ran" && pool.stats().task_count == 1);
    settle();
  }
}

TEST(deviation_3_a_failed_spawn_queues_behind_a_live_worker_but_cannot_grow_the_pool) {
  Log log;
  ThreadPoolExecutor pool({.core_pool_size = 2, .queue = bounded_queue(1), .on_error = log.on_error()});
  const Occupy busy(pool);
  pool.set_thread_factory(no_thread);
  pool.execute(nothing);
  CHECK_EQUAL(reason_for_rejecting([&] { pool.execute(nothing); }), RejectReason::no_thread);
  CHECK_CONTAINS(log.text(), "a task is left to the other workers");
}

TEST(a_prestart_that_fails_says_so) {
  Log log;
  ThreadPoolExecutor pool({.core_pool_size = 1, .thread_factory = no_thread, .on_error = log.on_error()});
  CHECK(!pool.prestart_core_thread());
  CHECK_CONTAINS(log.text(), "the pool stays below its core size");
}

// The only worker has died with a task queued, and cannot be replaced.
struct Orphaned {
  Orphaned() {
    const Occupy busy(pool);
    pool.execute(throwing("task"));
    orphan = pool.submit(nothing);
    pool.set_thread_factory(no_thread);
    busy.release();
    settle();
    CHECK_EQUAL(log.text(), "task tpe: queued tasks have no worker: no thread could be started (out of threads)");
  }

  Log log;
  ThreadPoolExecutor pool{{.core_pool_size = 1, .on_error = log.on_error()}};
  Future<void> orphan;
};

TEST(deviation_3_each_call_that_needs_a_worker_tries_to_rescue_orphans) {
  const std::vector<std::function<void(ThreadPoolExecutor&)>> calls{
      [](auto& pool) { pool.execute(nothing); }, [](auto& pool) { pool.shutdown(); },
      [](auto& pool) { pool.await_idle(); }, [](auto& pool) { pool.await_termination(0s); },
      [](auto& pool) { pool.close(); }};
  for (const auto& call : calls) {
    Orphaned o;
    o.pool.set_thread_factory(default_thread_factory());
    call(o.pool);
    o.orphan.wait();
    CHECK(!o.orphan.is_cancelled());
  }
}

TEST(deviation_3_without_threads_the_waits_time_out_and_close_drops_and_says_so) {
  Orphaned o;
  CHECK(!o.pool.await_idle(1ms) && !o.pool.await_termination(1ms));
  o.pool.close();
  CHECK(o.pool.is_terminated() && o.orphan.is_cancelled());
  CHECK_CONTAINS(o.log.text(), "close is dropping the queued tasks");

  Orphaned with_grace;
  CHECK_EQUAL(with_grace.pool.close(forever).size(), 1);
}

TEST(deviation_3_a_waiter_is_woken_to_rescue_orphans) {
  Log log;
  ThreadPoolExecutor pool({.core_pool_size = 1, .on_error = log.on_error()});
  const Occupy busy(pool);
  pool.execute(throwing("task"));
  pool.execute(log.task("rescued"));
  std::atomic<int> attempts = 0;
  pool.set_thread_factory(
      [&](std::function<void()> body) { return ++attempts == 1 ? Thread() : std::thread(std::move(body)); });
  std::jthread waiter([&] { pool.await_idle(); });
  settle();
  busy.release();
  waiter.join();
  CHECK_CONTAINS(log.text(), "rescued");
}

TEST(on_error_may_call_a_pool_that_has_orphans) {
  int reports = 0;
  bool has_queued = false;
  ThreadPoolExecutor pool(
      {.core_pool_size = 1,
       .thread_factory =
           [&](const std::function<void()>& /*body*/) {
             if (!std::exchange(has_queued, true)) pool.execute(nothing);  // for the worker that we fail to start
             return Thread();
           },
       .on_error = [&](TaskId /*id*/, const std::exception_ptr& /*error*/) { ++reports, pool.try_execute(nothing); }});
  CHECK(!pool.try_execute(nothing));
  CHECK_EQUAL(reports, 1);
}

}  // namespace
}  // namespace tpe::testing
