#include <array>
#include <atomic>
#include <stdexcept>

#include "tests/unit/helpers.h"
#include "tpe/coroutine.h"

namespace tpe::testing {
namespace {

TEST(a_strand_keeps_each_threads_order_and_needs_no_lock) {
  for (Options& options :
       std::array{fixed_pool(3), server_pool(1, 0), one_worker(synchronous_queue(), caller_runs_policy())}) {
    ThreadPoolExecutor pool(std::move(options));
    const Strand strand(pool);
    std::array<int, 3> next{};
    int in_order = 0;
    {
      std::vector<std::jthread> producers;
      producers.reserve(next.size());
      for (int& own : next) {
        producers.emplace_back([&] {
          for (int i = 0; i < 3000; ++i) strand.execute([&, i] { in_order += own++ == i ? 1 : 0; });
        });
      }
    }
    CHECK_EQUAL(strand.submit([&] { return in_order; }).get(), 9000);
  }
}

TEST(a_strand_goes_on_after_a_failure_or_a_cancel_and_is_held_by_a_returned_future) {
  Log log;
  ThreadPoolExecutor pool({.core_pool_size = 2, .on_error = log.on_error()});
  const Strand strand(pool);
  Promise<void> gate;
  strand.execute([&]() -> Future<void> {
    co_await gate.future();
    throw std::domain_error("held");
  });
  strand.execute(fail);
  Future<void> cancelled = strand.submit(log.task("never"));
  Future<void> last = strand.submit(log.task("last"));
  CHECK(pool.await_idle() && log.text().empty() && cancelled.cancel(false) && cancelled.is_done());
  gate.set_value();
  last.get_or_run();
  CHECK_EQUAL(log.text(), "held failed last");
}

TEST(a_long_strand_takes_a_bounded_stack_and_lets_other_work_in) {
  ThreadPoolExecutor pool(one_worker());
  Occupy busy(pool);
  const Strand strand(pool);
  int runs = 0;
  for (int i = 0; i < 50'000; ++i) {
    strand.execute([&] { ++runs; });
    strand.execute([&]() -> Future<void> { co_return (void)++ runs; });
  }
  Future<int> other = pool.submit([&] { return runs; });
  busy.release();
  CHECK(other.get() <= 64);
  pool.close();
  CHECK_EQUAL(runs, 100'000);
}

TEST(what_follows_a_task_does_not_hold_its_strand) {
  ThreadPoolExecutor pool(fixed_pool(2));
  const Strand strand(pool);
  const Latch awaited;
  const auto ask_twice = [&]() -> Future<int> {
    Future<void> first = strand.submit([awaited] { awaited.wait(); });
    co_await std::move(first);
    co_return strand.submit([] { return 2; }).get();
  };
  Future<int> answer = ask_twice();
  awaited.open();
  CHECK_EQUAL(answer.get(), 2);
}

TEST(a_strand_settles_its_tasks_whatever_its_pool_does) {
  Log errors;
  auto pool = std::make_unique<ThreadPoolExecutor>(
      Options{.core_pool_size = 1, .queue = bounded_queue(1), .on_error = errors.on_error()});
  const Strand strand(*pool);
  const Strand refused(*pool);
  {
    const Occupy busy(*pool);
    Future<void> first = strand.submit(fail);
    Future<void> second = strand.submit(fail);
    strand.execute(fail), strand.execute(fail);
    CHECK(reason_for_rejecting([&] { refused.execute(fail); }) == RejectReason::saturated);
    pool->shutdown();
    CHECK(reason_for_rejecting([&] { strand.submit(fail); }) == RejectReason::shut_down);
    pool->shutdown_now();
    CHECK(first.is_done() && first.is_cancelled() && second.is_done() && second.is_cancelled());
  }
  CHECK_EQUAL(errors.text(), Cancelled().what());
  pool.reset();
  CHECK(strand.submit(fail).is_cancelled());
}

TEST(pieces_carry_their_context_wherever_they_run) {
  static thread_local int request = 0;
  Options options = one_worker();
  options.decorate = [](Task task) -> Task {
    return [id = request, task = std::move(task)]() mutable {
      const auto restore = on_destruction([before = std::exchange(request, id)] { request = before; });
      task();
    };
  };
  ThreadPoolExecutor pool(std::move(options));
  Occupy busy(pool);
  const Strand strand(pool);
  TaskScope scope(pool);
  Log log;
  const auto note = [&] { log.add(std::to_string(request)); };
  request = 1, scope.submit(note);
  request = 2, scope.submit([&]() -> Future<void> { co_return co_await resume_on(pool), note(); });
  request = 3, strand.execute(note);
  request = 4, strand.submit(note);
  request = 0, scope.join();
  busy.release();
  pool.close();
  CHECK_EQUAL(log.text(), "1 2 3 4");
}

}  // namespace
}  // namespace tpe::testing
