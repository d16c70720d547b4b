#include "tpe/coroutine.h"

#include <memory>
#include <stdexcept>

#include "tests/unit/helpers.h"

namespace tpe::testing {
namespace {

Future<std::unique_ptr<int>> visit(ThreadPoolExecutor& first, ThreadPoolExecutor& second, Scheduler& timers) {
  co_await resume_on(first);
  CHECK(first.running_in_this_thread());
  co_await resume_on(second);
  CHECK(second.running_in_this_thread());
  const int one = co_await timers.after(100us, [] { return 1; });
  co_return std::make_unique<int>(one + co_await first.submit([] { return 2; }));
}

TEST(a_coroutine_moves_between_pools_and_awaits_tasks_and_timers) {
  ThreadPoolExecutor first(one_worker());
  ThreadPoolExecutor second(one_worker());
  Scheduler timers(first);
  CHECK_EQUAL(*visit(first, second, timers).get(), 3);
}

Future<void> fail_on(ThreadPoolExecutor& pool, std::shared_ptr<void> /*capture*/) {
  co_await resume_on(pool);
  throw std::domain_error("no");
}

TEST(the_frame_is_gone_when_the_future_is_done_whatever_happened) {
  ThreadPoolExecutor pool(one_worker());
  int frames_gone = 0;
  const auto start = [&] { return fail_on(pool, on_destruction([&] { ++frames_gone; })); };
  Future<void> failed = start();
  CHECK_THROWS(std::domain_error, failed.get());
  const Occupy busy(pool);
  Future<void> cancelled = start();
  Future<void> drained = start();
  CHECK(cancelled.cancel(false) && cancelled.is_done());
  pool.shutdown_now();
  CHECK(drained.is_done() && drained.is_cancelled());
  CHECK_THROWS(RejectedExecution, start().get());
  CHECK_EQUAL(frames_gone, 4);
}

TEST(an_exception_that_nobody_collects_is_reported_by_a_server_pool) {
  Log errors;
  Options options = server_pool(1, 0);
  options.on_error = errors.on_error();
  ThreadPoolExecutor pool(std::move(options));
  fail_on(pool, nullptr);
  pool.close();
  CHECK_EQUAL(errors.text(), "no");
}

Future<int> add_one(Future<int> input) { co_return 1 + co_await std::move(input); }

Future<int> hop_and_add(ThreadPoolExecutor& pool, int times) {
  int sum = 0;
  for (int i = 0; i < times; ++i) {
    co_await resume_on(pool);
    sum += co_await pool.submit([] { return 1; });
  }
  co_return sum;
}

TEST(neither_a_long_chain_nor_a_long_loop_overflows_the_stack) {
#ifdef __SANITIZE_ADDRESS__
  constexpr int length = 5'000;  // it takes milliseconds over each exception
#else
  constexpr int length = 100'000;
#endif
  for (const bool is_cancelled : {false, true}) {
    Promise<int> promise;
    Future<int> last = promise.future();
    for (int i = 0; i < length; ++i) last = add_one(std::move(last));
    is_cancelled ? last.cancel(false) : promise.set_value(0);
    CHECK(last.is_done() && (is_cancelled || last.get() == length));
  }
  ThreadPoolExecutor pool(one_worker(synchronous_queue(), caller_runs_policy()));
  const Occupy busy(pool);
  CHECK_EQUAL(hop_and_add(pool, length).get(), length);
}

TEST(the_only_worker_can_wait_for_a_coroutine_that_needs_the_pool) {
  ThreadPoolExecutor pool(one_worker());
  CHECK_EQUAL(pool.submit([&] { return hop_and_add(pool, 3).get_or_run(); }).get(), 3);
}

TEST(a_continuation_that_is_a_coroutine_keeps_its_captures_and_its_argument) {
  ThreadPoolExecutor pool(one_worker());
  const auto join = [&pool, end = std::string(100, 'b')](const std::string& start) -> Future<std::string> {
    co_await resume_on(pool);
    co_return start + end;
  };
  CHECK_EQUAL(pool.submit([] { return std::string(100, 'a'); }).then(pool, join).get(),
              std::string(100, 'a') + std::string(100, 'b'));
}

struct OtherLibrarysTask {
  struct promise_type {
    OtherLibrarysTask get_return_object() { return {}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

OtherLibrarysTask pass_on(ThreadPoolExecutor& pool, Future<int> input, Promise<int> output) {
  co_await resume_on(pool);
  output.set_value(co_await std::move(input));
}

TEST(another_librarys_coroutine_can_await_a_future) {
  ThreadPoolExecutor pool(one_worker());
  Promise<int> output;
  Future<int> result = output.future();
  pass_on(pool, pool.submit([] { return 5; }), std::move(output));
  CHECK_EQUAL(result.get(), 5);
}

}  // namespace
}  // namespace tpe::testing
