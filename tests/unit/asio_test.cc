#include "tpe/asio.h"

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/bind_executor.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <memory>
#include <optional>
#include <stdexcept>
#include <thread>
#include <vector>

#include "tests/unit/helpers.h"

namespace tpe::testing {
namespace {

namespace asio = boost::asio;

static_assert(asio::execution::is_executor_v<AsioExecutor>);

TEST(a_strand_runs_its_handlers_on_the_pool_one_at_a_time_and_in_order) {
  ThreadPoolExecutor pool(fixed_pool(4));
  CHECK(AsioExecutor(pool) == AsioExecutor(pool));
  const asio::any_io_executor strand = asio::make_strand(AsioExecutor(pool));
  int next = 0;
  const Latch done;
  for (int i = 0; i < 10'000; ++i)
    asio::post(strand, [&, i] { next += next == i && pool.running_in_this_thread() ? 1 : 0; });
  asio::post(strand, [done] { done.open(); });
  done.wait();
  CHECK_EQUAL(next, 10'000);
}

TEST(a_rejection_does_not_wedge_a_strand) {
  Log log;
  ThreadPoolExecutor pool(one_worker(synchronous_queue()));
  const auto strand = asio::make_strand(AsioExecutor(pool));
  const Occupy busy(pool);
  asio::post(strand, log.task("refused"));
  CHECK(log.text().empty() && pool.metrics().refused_count == 1);
  busy.release();
  const Latch done;
  asio::post(strand, log.task("later"));
  asio::post(strand, [done] { done.open(); });
  done.wait();
  CHECK_EQUAL(log.text(), "refused later");
}

TEST(a_strands_backlog_runs_while_its_pool_is_destroyed_and_the_strand_outlives_it) {
  for (const int capacity : {1, 100}) {
    auto pool = std::make_unique<ThreadPoolExecutor>(one_worker(bounded_queue(capacity)));
    const auto strand = asio::make_strand(AsioExecutor(*pool));
    int runs = 0;
    const Occupy busy(*pool);
    pool->execute(nothing);
    for (int i = 0; i < 100; ++i) asio::post(strand, [&] { ++runs; });
    pool->shutdown();
    busy.release();
    pool.reset();
    bool is_gone = false;
    asio::post(strand, [&, capture = on_destruction([&] { is_gone = true; })] { ++runs; });
    CHECK(runs == 100 && is_gone);
  }
}

TEST(after_shutdown_now_the_handlers_are_destroyed_even_those_that_hold_their_strand) {
  int gone = 0;
  {
    ThreadPoolExecutor pool(one_worker());
    const auto strand = asio::make_strand(AsioExecutor(pool));
    const Occupy busy(pool);
    for (int i = 0; i < 3; ++i)
      asio::post(strand, [strand, capture = on_destruction([&] { ++gone; })] { std::abort(); });
    pool.shutdown_now();
  }
  CHECK_EQUAL(gone, 3);
}

TEST(an_exception_from_a_handler_goes_to_on_error_and_the_strand_goes_on) {
  Log log;
  ThreadPoolExecutor pool({.core_pool_size = 1, .on_error = log.on_error()});
  const auto strand = asio::make_strand(AsioExecutor(pool));
  asio::post(strand, [] { throw std::runtime_error("thrown"); });
  asio::post(strand, log.task("next"));
  pool.close();
  CHECK_EQUAL(log.text(), "thrown next");
}

TEST(every_handler_is_decorated_once_as_it_is_posted) {
  int decorated = 0;
  Options options = server_pool(1, 1);
  options.decorate = [&](Task task) { return ++decorated, std::move(task); };
  ThreadPoolExecutor pool(std::move(options));
  const Occupy busy(pool);
  for (int i = 0; i < 5; ++i) asio::post(AsioExecutor(pool), nothing);
  busy.release();
  pool.close();
  CHECK_EQUAL(decorated, 6);
}

TEST(a_handler_may_return_a_reference) {
  ThreadPoolExecutor pool(one_worker());
  std::ostringstream out;
  AsioExecutor(pool).execute([&]() -> std::ostream& { return out << "ran"; });
  pool.close();
  CHECK_EQUAL(out.str(), "ran");
}

TEST(an_executor_that_is_first_made_after_close_runs_nothing) {
  ThreadPoolExecutor pool(one_worker());
  pool.close();
  bool ran = false;
  asio::post(AsioExecutor(pool), [&] { ran = true; });
  pool.close();
  CHECK(!ran);
}

TEST(a_handler_may_destroy_the_pool) {
  auto pool = std::make_unique<ThreadPoolExecutor>(one_worker());
  const auto strand = asio::make_strand(AsioExecutor(*pool));
  const Latch is_gone;
  const Latch is_posted;
  asio::post(strand, [&pool, is_posted] { is_posted.wait(), pool.reset(); });
  asio::post(strand, [strand, capture = on_destruction([is_gone] { is_gone.open(); })] {});
  is_posted.open();
  is_gone.wait();
  CHECK(pool == nullptr);
}

TEST(a_pool_may_be_destroyed_while_its_timers_come_due) {
  for (int round = 0; round < 20; ++round) {
    std::atomic<int> gone = 0;
    {
      ThreadPoolExecutor pool(one_worker());
      const Latch first_is_due;
      for (int i = 0; i < 200; ++i) {
        auto timer = std::make_shared<asio::steady_timer>(AsioExecutor(pool), 1ms + i * 10us);
        timer->async_wait(
            [timer, first_is_due, capture = on_destruction([&] { ++gone; })](auto) { first_is_due.open(); });
      }
      first_is_due.wait();
    }
    CHECK_EQUAL(gone.load(), 200);
  }
}

TEST(the_last_owner_of_a_pool_may_be_a_handler_that_asios_own_thread_drops) {
  struct Server {
    ThreadPoolExecutor pool{one_worker()};
    asio::steady_timer timer{AsioExecutor(pool), 24h};
  };
  const Latch is_let_go;
  const Latch has_shut_down;
  auto server = std::make_shared<Server>();
  auto pending = std::make_shared<asio::steady_timer>(AsioExecutor(server->pool), 24h);
  pending->async_wait([pending, capture = on_destruction([has_shut_down] { has_shut_down.open(); })](auto) {});
  pending.reset();
  server->timer.async_wait([owner = on_destruction([server, is_let_go] { is_let_go.wait(); })](auto) {});
  server->pool.close();
  server->timer.cancel();
  server.reset();
  is_let_go.open();
  has_shut_down.wait();
  settle();
}

TEST(a_strand_whose_pool_is_gone_may_be_assigned_to) {
  auto pool = std::make_unique<ThreadPoolExecutor>(one_worker());
  auto strand = asio::make_strand(AsioExecutor(*pool));
  auto erased = asio::make_strand(asio::any_io_executor(AsioExecutor(*pool)));
  for (const bool erased_goes_last : {false, true}) {
    pool = std::make_unique<ThreadPoolExecutor>(one_worker());
    if (!erased_goes_last) erased = asio::make_strand(asio::any_io_executor(AsioExecutor(*pool)));
    strand = asio::make_strand(AsioExecutor(*pool));
    if (erased_goes_last) erased = asio::make_strand(asio::any_io_executor(AsioExecutor(*pool)));
  }
  std::atomic<int> runs = 0;
  asio::post(strand, [&] { ++runs; });
  asio::post(erased, [&] { ++runs; });
  pool->close();
  CHECK_EQUAL(runs.load(), 2);
}

TEST(a_strand_may_be_posted_to_while_its_pool_is_destroyed) {
  for (int round = 0; round < 50; ++round) {
    std::optional<ThreadPoolExecutor> pool(std::in_place, one_worker());
    std::vector<asio::strand<AsioExecutor>> strands;
    strands.reserve(200);
    while (strands.size() < 200) strands.push_back(asio::make_strand(AsioExecutor(*pool)));
    std::atomic<int> gone = 0;
    const Latch is_posting;
    std::jthread poster([&] {
      is_posting.open();
      for (const auto& strand : strands) asio::post(strand, [capture = on_destruction([&] { ++gone; })] {});
    });
    is_posting.wait();
    pool.reset();
    poster.join();
    CHECK_EQUAL(gone.load(), 200);
  }
}

TEST(async_wait_completes_on_the_handlers_executor_with_the_result_or_the_error) {
  ThreadPoolExecutor pool(one_worker());
  asio::io_context context;
  Log log;
  const auto handler = asio::bind_executor(context, [&](const std::exception_ptr& error, int value) {
    log.add(error ? detail::what(error) : std::to_string(value));
  });
  const Occupy busy(pool);
  async_wait(pool.submit([] { return 1; }), handler);
  async_wait(pool.submit([]() -> int { throw std::runtime_error("thrown"); }), handler);
  busy.release();
  pool.await_idle();
  CHECK(log.text().empty());
  context.run();
  CHECK_EQUAL(log.text(), "1 thrown");
  CHECK_THROWS(std::logic_error, async_wait(Future<int>(), handler));
}

// Asio 1.74 has coroutines only with g++.
#ifdef BOOST_ASIO_HAS_CO_AWAIT

asio::awaitable<int> wait_for(std::chrono::microseconds time, std::shared_ptr<void> /*capture*/) {
  asio::steady_timer timer(co_await asio::this_coro::executor, time);
  co_await timer.async_wait(asio::use_awaitable);
  co_return 7;
}

TEST(co_spawn_runs_on_the_pool_and_one_that_is_still_waiting_goes_with_it) {
  bool is_gone = false;
  {
    ThreadPoolExecutor pool(one_worker());
    Promise<int> result;
    asio::co_spawn(AsioExecutor(pool), wait_for(24h, on_destruction([&] { is_gone = true; })),
                   [](std::exception_ptr, int) {});
    asio::co_spawn(asio::make_strand(AsioExecutor(pool)), wait_for(100us, nullptr),
                   [&](std::exception_ptr, int value) { result.set_value(pool.running_in_this_thread() ? value : 0); });
    CHECK_EQUAL(result.future().get(), 7);
    pool.close();
  }
  CHECK(is_gone);
}

std::unique_ptr<int> make_one() { return std::make_unique<int>(1); }

asio::awaitable<int> add_futures(ThreadPoolExecutor& pool) {
  co_await async_wait(pool.submit(nothing), asio::use_awaitable);
  const std::unique_ptr<int> one = co_await async_wait(pool.submit(make_one), asio::use_awaitable);
  Future<void> cancelled = Promise<void>().future();
  try {
    co_await async_wait(std::move(cancelled), asio::use_awaitable);
  } catch (const Cancelled&) {
    co_return *one + 1;
  }
  co_return 0;
}

TEST(an_asio_coroutine_awaits_futures) {
  ThreadPoolExecutor pool(one_worker());
  Promise<int> result;
  asio::co_spawn(AsioExecutor(pool), add_futures(pool),
                 [&](std::exception_ptr, int value) { result.set_value(value); });
  CHECK_EQUAL(result.future().get(), 2);
  pool.close();
}

#endif

}  // namespace
}  // namespace tpe::testing
