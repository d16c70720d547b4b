// What AsioExecutor is made of. tests/unit/asio_test.cc puts Asio on top of it.
#include "tpe/detail/compose/handlers.h"

#include "tests/check/compose/programs.h"

namespace tpe::testing {
namespace {

using detail::Handlers;

std::shared_ptr<Handlers> handlers_of(ThreadPoolExecutor& pool) { return Handlers::of(detail::PoolRef(pool)); }

PROGRAM(posted_handler_runs, a_handler_that_finds_the_pool_saturated_runs_there_later, .preemptions = 1) {
  auto pool = saturated_pool(1s);
  const auto handlers = handlers_of(*pool);
  std::string order;
  Promise<void> done;
  handlers->post([&] { order += 'a', expect(pool->running_in_this_thread()); });
  handlers->post([&] { order += 'b', done.set_value(); });
  done.future().get();
  expect(order == "ab");
}

PROGRAM(posted_handler_runs, a_handler_runs_even_if_there_is_no_thread_to_keep_it, .preemptions = 1,
        .spawn_failures = 2) {
  ThreadPoolExecutor pool({.core_pool_size = 0, .on_error = [](TaskId, const std::exception_ptr&) {}});
  Promise<void> done;
  handlers_of(pool)->post([&] { done.set_value(); });
  done.future().get();
}

// As a strand's do, each handler posts the next.
PROGRAM(posted_handler_runs, the_destructor_and_a_grace_wait_for_a_backlog_and_for_what_that_posts, .preemptions = 1) {
  auto pool = choose(2) == 0 ? started_pool() : saturated_pool(1s);
  const auto handlers = handlers_of(*pool);
  int runs = 0;
  handlers->post([&] { ++runs, handlers->post([&] { ++runs; }); });
  choose(2) == 0 ? pool.reset() : (void)pool->close(1h);
  expect(runs == 2);
}

PROGRAM(posted_handler_runs, two_closes_at_once_both_wait_for_a_backlog, .preemptions = 1) {
  auto pool = saturated_pool(1s);
  std::atomic<bool> ran = false;
  handlers_of(*pool)->post([&] { ran = true; });
  come_to_rest();
  const auto close = [&] { pool->close(), expect(ran); };
  at_once(close, close);
}

PROGRAM(posted_handler_runs, a_handler_that_another_caller_discards_comes_back, .preemptions = 1) {
  auto pool =
      started_pool({.core_pool_size = 1, .queue = bounded_queue(1), .rejection_policy = discard_oldest_policy()});
  pool->execute([] { this_task::sleep_for(1s); });
  come_to_rest();
  Promise<void> done;
  handlers_of(*pool)->post([&] { done.set_value(); });
  pool->execute([] {});
  done.future().get();
}

PROGRAM(posted_handler_runs, a_post_that_races_with_the_end_runs_before_close_returns_or_never, .preemptions = 1) {
  auto pool = started_pool();
  const auto handlers = handlers_of(*pool);
  std::atomic<bool> is_closed = false;
  bool is_alive = false;
  at_once([&] { handlers->post([&, capture = capture_that_clears(is_alive)] { expect(!is_closed); }); },
          [&] { end(pool), pool.reset(), is_closed = true; });
  expect(!is_alive);
}

PROGRAM(posted_handler_runs, two_threads_get_the_same_handlers_and_post_at_once, .preemptions = 1) {
  auto pool = started_pool();
  std::shared_ptr<Handlers> first;
  std::shared_ptr<Handlers> second;
  std::atomic<int> runs = 0;
  at_once([&] { (first = handlers_of(*pool))->post([&] { ++runs; }); },
          [&] { (second = handlers_of(*pool))->post([&] { ++runs; }); });
  pool->close();
  expect(first == second && runs == 2);
}

PROGRAM(posted_handler_runs, a_handler_may_destroy_its_pool_beside_another, .preemptions = 1) {
  auto pool = started_pool(fixed_pool(2));
  const auto handlers = handlers_of(*pool);
  Promise<void> done;
  handlers->post([] {});
  handlers->post([&] { pool.reset(), done.set_value(); });
  done.future().get();
  come_to_rest();
}

struct CountedServices final : Handlers::Services {
  void shut_down_services() override { ++shutdowns; }
  std::atomic<int> shutdowns = 0;
};

PROGRAM(posted_handler_runs, services_that_are_asked_for_as_the_pool_ends_are_shut_down_once, .preemptions = 1) {
  auto pool = started_pool();
  const auto handlers = handlers_of(*pool);
  const auto first = std::make_shared<CountedServices>();
  handlers->keep_first(first);
  at_once([&] { handlers->keep_first(std::make_shared<CountedServices>()); }, [&] { pool.reset(); });
  expect(first->shutdowns == 1);
}

PROGRAM(posted_handler_runs, services_outlast_a_handler_that_ends_as_another_destroys_the_pool, .preemptions = 1) {
  auto pool = started_pool(fixed_pool(2));
  const auto handlers = handlers_of(*pool);
  const auto services = std::make_shared<CountedServices>();
  handlers->keep_first(services);
  const auto both_wake = std::chrono::steady_clock::now() + 1s;
  handlers->post([&] { std::this_thread::sleep_until(both_wake), expect(services->shutdowns == 0); });
  come_to_rest();
  handlers->post([&] { std::this_thread::sleep_until(both_wake), pool.reset(); });
  std::this_thread::sleep_for(2s);
  expect(services->shutdowns == 1);
}

PROGRAM(posted_handler_runs, shutdown_now_ends_a_handler_that_posts_itself_for_ever, .preemptions = 1) {
  auto pool = saturated_pool(1s);
  const auto handlers = handlers_of(*pool);
  std::function<void()> again = [&] { handlers->post(again); };
  again();
  pool->shutdown_now();
  pool->close();
}

PROGRAM(posted_handler_runs, after_a_shutdown_a_task_may_wait_for_a_handler, .preemptions = 1) {
  ThreadPoolExecutor pool(server_pool(2, 10));
  const auto handlers = handlers_of(pool);
  Promise<void> ran;
  pool.execute([&] {
    this_task::sleep_for(1s);
    Future<void> has_run = ran.future();
    handlers->post([&] { ran.set_value(); });
    has_run.get();
  });
  pool.close();
}

PROGRAM(posted_handler_runs, but_on_a_pool_of_one_thread_no_handler_runs_beside_a_task, .preemptions = 1) {
  auto pool = started_pool();
  int order = 0;
  if (choose(2) == 1) pool->execute([] { this_task::sleep_for(1s); });
  pool->execute([&] { order = 1; });
  pool->shutdown();
  come_to_rest();
  handlers_of(*pool)->post([&] { order *= 2; });
  pool->close();
  expect(order == 2);
}

PROGRAM(posted_handler_runs, close_runs_a_handler_whose_ticket_a_policy_has_in_hand, .preemptions = 1) {
  const auto slow_to_discard = [](Task /*task*/, Rejection& rejection) {
    const Task oldest = rejection.take_next();
    std::this_thread::sleep_for(1h);
  };
  auto pool = started_pool({.core_pool_size = 1, .queue = bounded_queue(1), .rejection_policy = slow_to_discard});
  pool->execute([] { this_task::sleep_for(2s); });
  come_to_rest();
  bool ran = false;
  handlers_of(*pool)->post([&] { ran = true; });
  const std::jthread other([&] { pool->execute([] {}); });
  come_to_rest();
  const auto start = std::chrono::steady_clock::now();
  pool->close();
  expect(ran && std::chrono::steady_clock::now() - start < 1min);
}

PROGRAM(posted_handler_runs, a_handler_does_not_expire, .preemptions = 0) {
  Options options = server_pool(1, 10);
  options.max_queue_time = 1s;
  ThreadPoolExecutor pool(std::move(options));
  int runs = 0;
  for (int i = 0; i < 3; ++i) handlers_of(pool)->post([&] { this_task::sleep_for(2s), ++runs; });
  pool.await_idle();
  expect(runs == 3 && pool.metrics().expired_count == 0);
}

}  // namespace
}  // namespace tpe::testing
