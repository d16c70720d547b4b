// What runs after a task: a coroutine's next part, a callback, and a capture's destructor.
#include "tests/check/compose/programs.h"
#include "tpe/coroutine.h"

namespace tpe::testing {
namespace {

// ---- Its worker is busy ----

Future<void> run_after(Future<void> input, const std::function<void()>& sequel) {
  co_await std::move(input);
  sequel();
}

PROGRAM(growth_follows_demand, whatever_follows_a_task_may_wait_for_another, .preemptions = 1) {
  const int kind = choose(6);
  std::unique_ptr<ThreadPoolExecutor> pool;
  std::atomic<int> waits = 0;
  const std::function<void()> wait = [&] {
    if (waits++ == 0) expect(pool->submit([] {}).wait_for(1h), "the pool grows");
  };
  const auto waits_as_it_goes = [&] { return std::shared_ptr<void>(nullptr, [&](void* /*nothing*/) { wait(); }); };
  Options options = server_pool(2, 10);
  if (kind == 4) options.after_execute = [&](const Task&, const std::exception_ptr&) { wait(); };
  options.on_error = [&](TaskId, const std::exception_ptr&) { wait(); };
  pool = std::make_unique<ThreadPoolExecutor>(std::move(options));

  if (kind == 0) run_after(pool->submit(come_to_rest), wait);
  if (kind == 1) pool->submit(come_to_rest).on_done([&](Future<void>) { wait(); });
  if (kind == 2) pool->submit([capture = waits_as_it_goes()] { come_to_rest(); });
  if (kind == 3) pool->submit([&] { return come_to_rest(), waits_as_it_goes(); });
  if (kind == 4) pool->submit(come_to_rest);
  if (kind == 5) pool->submit([] { come_to_rest(), throw std::domain_error("nobody reads it"); });
  std::this_thread::sleep_for(2h);
  expect(waits > 0);
  pool->close();
}

PROGRAM(growth_follows_demand, so_may_the_hook_for_an_expired_task, .preemptions = 0) {
  std::unique_ptr<ThreadPoolExecutor> pool;
  std::atomic<bool> has_waited = false;
  Options options = server_pool(1, 10);
  options.max_queue_time = 1s;
  options.on_expired = [&](Task /*task*/) {
    pool->set_maximum_pool_size(2);
    has_waited = pool->submit([] {}).wait_for(1h);
  };
  pool = std::make_unique<ThreadPoolExecutor>(std::move(options));
  pool->execute([] { this_task::sleep_for(2s); });
  pool->execute([] {});
  pool->await_idle();
  expect(has_waited);
}

Future<void> hop_twice_and_leave(ThreadPoolExecutor& pool, Future<void> elsewhere) {
  co_await resume_on(pool);
  co_await resume_on(pool);
  co_await std::move(elsewhere);
}

PROGRAM(saturation_is_exact, a_coroutine_has_given_up_its_place_before_it_goes_on, .preemptions = 1) {
  ThreadPoolExecutor pool(server_pool(1, 0));
  Promise<void> promise;
  Future<void> coroutine = hop_twice_and_leave(pool, promise.future());
  promise.set_value();
  coroutine.get();
  pool.submit([] {}).get();
}

// ---- Its interrupt is its own ----

PROGRAM(interrupt_is_its_own, a_cancel_does_not_reach_what_the_cancelled_task_sets_off, .preemptions = 1) {
  auto pool = started_pool();
  auto full = saturated_pool(1h, caller_runs_policy());
  Promise<void> turn;
  const std::function<void()> look = [] { expect(!this_task::is_interrupted(), "nobody has cancelled it"); };
  const int kind = choose(3);
  Future<void> other = kind == 0 ? run_after(turn.future(), look) : turn.future();
  if (kind == 1) std::exchange(other, {}).on_done([&](Future<void>) { look(); });
  if (kind == 2) other = std::move(other).then(*full, look);
  Future<void> cancelled = pool->submit([&] {
    std::this_thread::sleep_for(1s);
    expect(this_task::is_interrupted() && turn.set_value() && this_task::is_interrupted());
  });
  come_to_rest();
  cancelled.cancel(true), cancelled.wait();
}

Future<void> sleep_after(ThreadPoolExecutor& pool, bool hops) {
  if (hops) {
    co_await resume_on(pool);
  } else {
    co_await pool.submit(come_to_rest);
  }
  this_task::sleep_for(forever);
}

PROGRAM(cancel_reaches_work_beneath, a_cancel_or_shutdown_now_interrupts_a_running_coroutine, .preemptions = 1) {
  auto pool = started_pool();
  Future<void> coroutine = sleep_after(*pool, choose(2) == 1);
  std::this_thread::sleep_for(choose(2) == 0 ? 1ms : 2ms);
  choose(2) == 0 ? (void)coroutine.cancel(true) : (void)pool->shutdown_now();
  coroutine.wait();
}

PROGRAM(interrupt_is_its_own, a_cancel_may_come_as_a_coroutines_part_ends, .preemptions = 1) {
  auto pool = started_pool();
  Promise<void> gate;
  Promise<void> never;
  const auto wait_twice = [&]() -> Future<void> {
    co_await gate.future();
    co_await never.future();
  };
  Future<void> coroutine = wait_twice();
  Future<void> opener = pool->submit([&] { come_to_rest(), gate.set_value(), expect(!this_task::is_interrupted()); });
  come_to_rest();
  coroutine.cancel(true);
  opener.get();
  expect(outcome_of(coroutine) == Outcome::cancelled);
}

PROGRAM(interrupt_is_its_own, shutdown_now_stops_the_token_of_a_task_that_runs_in_a_sequel, .preemptions = 1) {
  auto pool = started_pool();
  auto full = saturated_pool(1h, caller_runs_policy());
  Future<bool> stopped = pool->submit(come_to_rest).then(*full, [](const std::stop_token& token) {
    const bool was_stopped = token.stop_requested();
    std::this_thread::sleep_for(2s);
    return !was_stopped && token.stop_requested();
  });
  std::this_thread::sleep_for(1s);
  pool->shutdown_now();
  expect(stopped.get());
}

// ---- Its context is its own ----

thread_local int request = 0;

Options with_requests() {
  Options options = fixed_pool(1);
  options.decorate = [](Task task) -> Task {
    return [id = request, task = std::move(task)]() mutable {
      const int before = std::exchange(request, id);
      task();
      request = before;
    };
  };
  return options;
}

Future<void> keep_request(Scheduler& timers, Future<void> reply, ThreadPoolExecutor& other) {
  co_await timers.after(1s);
  expect(request == 1, "after a timer");
  request = 3;
  co_await std::move(reply);
  expect(request == 3, "after a promise");
  co_await resume_on(other);
  expect(request == 3, "on a pool with no decorator");
}

PROGRAM(context_is_its_own, timers_continuations_and_coroutines_keep_the_request_that_made_them, .preemptions = 0) {
  auto pool = started_pool(with_requests());
  auto other = started_pool();
  Scheduler timers(*pool);
  Promise<void> reply;
  Promise<void> second_reply;
  int runs = 0;
  request = 1;
  const auto look = [] { expect(request == 1, "it has its request"); };
  Future<void> next =
      reply.future().then(*pool, [&, capture = std::shared_ptr<void>(nullptr, [&](void*) { look(); })] { look(); });
  Future<void> series = timers.every(2s, [&] { look(), ++runs, request = 9; });
  Future<void> coroutine = keep_request(timers, second_reply.future(), *other);
  request = 2;
  std::this_thread::sleep_for(5s);
  reply.set_value(), second_reply.set_value();
  next.get(), coroutine.get();
  series.cancel(false), series.wait();
  expect(request == 2 && runs == 2);
}

PROGRAM(composed_future_settles, a_wrapper_that_drops_its_task_cancels_a_stage_and_not_a_coroutine, .preemptions = 0) {
  std::atomic<int> errors = 0;
  const bool throws = choose(2) == 1;
  Options options = fixed_pool(1);
  options.on_error = [&](TaskId, const std::exception_ptr&) { ++errors; };
  options.decorate = [throws](Task /*task*/) -> Task {
    return [throws] {
      if (throws) throw std::domain_error("no");
    };
  };
  auto pool = started_pool(std::move(options));
  Scheduler timers(*pool);
  Future<void> coroutine = hop_twice_and_leave(*pool, timers.after(1s));
  expect(outcome_of(coroutine) == Outcome::cancelled && errors == (throws ? 4 : 0));
}

PROGRAM(context_is_its_own, a_series_is_decorated_again_after_its_decorator_has_failed, .preemptions = 0) {
  int captured = 0;
  int wrapped = 0;
  int errors = 0;
  Options options = fixed_pool(1);
  options.on_error = [&](TaskId, const std::exception_ptr&) { ++errors; };
  options.decorate = [&](Task task) -> Task {
    if (++captured == 2) throw std::bad_alloc();
    return [&, task = std::move(task)]() mutable { ++wrapped, task(); };
  };
  auto pool = started_pool(std::move(options));
  Scheduler timers(*pool);
  Future<void> series = timers.every(2s, [] {});
  std::this_thread::sleep_for(9s);
  series.cancel(false), series.wait();
  expect(wrapped == 3 && errors == 1);
}

// ---- Its callable lives as long as it does, and its error is reported ----

PROGRAM(future_done_after_task, a_coroutine_lambda_keeps_its_captures_however_it_is_started, .preemptions = 1) {
  auto pool = started_pool();
  Scheduler timers(*pool);
  bool is_alive = false;
  Promise<void> finished;
  auto lambda = [&, capture = capture_that_clears(is_alive)](auto...) -> Future<void> {
    co_await timers.after(1s);
    expect(*capture && finished.set_value());
  };
  Future<void> has_finished = finished.future();
  switch (choose(4)) {
    case 0: pool->submit(std::move(lambda)).get().get(); break;
    case 1: timers.after(1s, std::move(lambda)).get().get(); break;
    case 2: pool->execute(std::move(lambda)); break;
    default: pool->submit([] {}).on_done(std::move(lambda));
  }
  has_finished.get();
  pool->close();
  expect(!is_alive);
}

PROGRAM(future_done_after_task, a_coroutine_lambda_may_end_elsewhere_before_it_is_kept, .preemptions = 1) {
  auto pool = started_pool();
  bool is_alive = false;
  Promise<void> gate;
  Future<Future<void>> outer = pool->submit([&, capture = capture_that_clears(is_alive)]() -> Future<void> {
    co_await gate.future();
    expect(*capture);
  });
  gate.set_value();
  outer.get().get();
  expect(!is_alive);
}

PROGRAM(error_is_never_lost, a_coroutine_passes_on_an_error_whether_or_not_it_had_to_wait, .preemptions = 1) {
  std::atomic<int> reports = 0;
  Options options = server_pool(1, 0);
  options.on_error = [&](TaskId, const std::exception_ptr&) { ++reports; };
  ThreadPoolExecutor pool(std::move(options));
  const std::function<void()> nothing = [] {};
  Future<void> failed = pool.submit([] { throw std::domain_error("no"); });
  if (choose(2) == 1) failed.wait();
  run_after(std::move(failed), nothing);
  pool.close();
  expect(reports == 1);
}

}  // namespace
}  // namespace tpe::testing
