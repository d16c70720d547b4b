#include "tests/check/library/programs.h"

#include <chrono>
#include <stop_token>
#include <thread>

#include "src/scenario/builtin.h"
#include "tests/check/library/scenario_program.h"
#include "tpe/tpe.h"

namespace tpe::testing {
namespace {

using namespace std::chrono_literals;
using check::expect;

void nothing() {}
void come_to_rest() { std::this_thread::sleep_for(1ms); }

// The first runs on a thread of its own.
void at_once(const std::function<void()>& first, const std::function<void()>& second) {
  const std::jthread other(first);
  second();
}

Options one_worker_with(Queue queue) {
  Options options = fixed_pool(1);
  options.queue = std::move(queue);
  options.rejection_policy = discard_policy();
  options.on_error = [](TaskId /*id*/, const std::exception_ptr& /*error*/) {};
  return options;
}

Queue any_queue() {
  switch (check::choose(3)) {
    case 0: return bounded_queue(1);
    case 1: return lifo_queue(1);
    default: return synchronous_queue();
  }
}

void stats_during_work() {
  ThreadPoolExecutor pool(one_worker_with(any_queue()));
  pool.prestart_core_thread();
  come_to_rest();
  at_once([&] { expect(pool.stats().queue_size <= 1); },
          [&] {
            pool.execute(nothing);
            pool.execute(nothing);
          });
}

void stats_during_a_start_and_a_removal() {
  ThreadPoolExecutor pool(one_worker_with(unbounded_queue()));
  at_once([&] { expect(pool.stats().task_count <= 2); },
          [&] {
            pool.execute(nothing);
            pool.remove(pool.submit(nothing).id());
          });
}

// A size that was read across a pop and a push, or across the reverse, would be past the capacity or below 0.
void size_of_a_busy_queue() {
  ThreadPoolExecutor pool(one_worker_with(bounded_queue(1)));
  pool.prestart_core_thread();
  come_to_rest();
  at_once([&] { pool.execute(nothing); }, [&] { expect(pool.stats().queue_size <= 1); });
}

void setters_during_work() {
  ThreadPoolExecutor pool(one_worker_with(synchronous_queue()));
  at_once(
      [&] {
        pool.set_thread_factory(fixed_pool(1).thread_factory);
        pool.set_rejection_policy(discard_policy());
      },
      [&] {
        pool.execute(nothing);
        pool.execute(nothing);
      });
}

void stop_token_against_interrupts() {
  ThreadPoolExecutor pool(one_worker_with(unbounded_queue()));
  Future<void> future =
      pool.submit([](const std::stop_token& stop) { const std::stop_callback callback(stop, nothing); });
  check::choose(2) == 0 ? void(future.cancel(true)) : void(pool.shutdown_now());
}

void shared_completion_service() {
  ThreadPoolExecutor pool(one_worker_with(unbounded_queue()));
  CompletionService<void> service(pool);
  const int call = check::choose(3);
  at_once(
      [&] {
        if (call == 0) expect(service.pending() <= 1);
        if (call == 1) service.cancel_all(false);
        if (call == 2) (void)service.poll();
      },
      [&] { service.submit(nothing); });
}

void completion_service_that_is_refused() {
  ThreadPoolExecutor pool(fixed_pool(1));
  pool.shutdown();
  CompletionService<void> service(pool);
  at_once([&] { expect(service.pending() <= 1); },
          [&] {
            try {
              service.submit(nothing);
            } catch (const RejectedExecution&) {
              return;
            }
            expect(false, "a pool that is shut down refuses");
          });
}

// Tasks cross the ends of the queue's segments, which the worker hands back while more are pushed and swept.
void queue_across_segments() {
  ThreadPoolExecutor pool(one_worker_with(unbounded_queue()));
  pool.execute([] { std::this_thread::sleep_for(1s); });
  for (std::size_t i = 0; i < 2 * detail::platform::segment_slots; ++i) pool.execute(nothing);
  const bool sweeps = check::choose(2) == 0;
  std::this_thread::sleep_for(1s);
  sweeps ? pool.purge_cancelled() : pool.execute(nothing);
}

// The worker frees the segments of a queue that has grown and is empty again, while a task comes and is taken back.
void queue_that_shrinks() {
  ThreadPoolExecutor pool(one_worker_with(unbounded_queue()));
  for (std::size_t i = 0; i <= detail::platform::segment_slots; ++i) pool.execute(nothing);
  pool.execute([] { std::this_thread::sleep_for(1s); });
  std::this_thread::sleep_for(1s);
  pool.remove(pool.submit(nothing).id());
}

// One worker frees the segments while the other is still moving the last task out of its slot.
void queue_that_shrinks_beside_a_second_worker() {
  const auto sleep = [] { std::this_thread::sleep_for(1s); };
  ThreadPoolExecutor pool(fixed_pool(2));
  for (int i = 0; i < 2; ++i) pool.execute(sleep), come_to_rest();
  for (std::size_t i = 0; i <= detail::platform::segment_slots; ++i) pool.execute(nothing);
  const auto all_wake = std::chrono::steady_clock::now() + 2s;
  for (int i = 0; i < 2; ++i) pool.execute([all_wake] { std::this_thread::sleep_until(all_wake); });
  std::this_thread::sleep_until(all_wake);
  pool.execute(sleep);
  come_to_rest();
}

void removal_during_a_submission() {
  ThreadPoolExecutor pool(one_worker_with(check::choose(2) == 0 ? unbounded_queue() : lifo_queue(2)));
  pool.execute([] { std::this_thread::sleep_for(1s); });
  Future<void> queued = pool.submit(nothing);
  queued.cancel(false);
  come_to_rest();
  const bool purges = check::choose(2) == 0;
  at_once([&] { purges ? pool.purge_cancelled() : void(pool.remove(queued.id())); }, [&] { pool.execute(nothing); });
}

void two_setters() {
  ThreadPoolExecutor pool(fixed_pool(1));
  at_once([&] { pool.set_maximum_pool_size(2); }, [&] { pool.set_core_pool_size(0); });
  expect(pool.core_pool_size() == 0 && pool.maximum_pool_size() == 2, "neither setting is lost");
}

void idle_waiters_during_work() {
  ThreadPoolExecutor pool(one_worker_with(unbounded_queue()));
  pool.execute(nothing);
  at_once([&] { pool.await_idle(); }, [&] { pool.await_idle(); });
}

// A start that fails waits for a thread that is leaving, while another caller joins the rest.
void starts_while_threads_leave() {
  ThreadPoolExecutor pool(one_worker_with(unbounded_queue()));
  pool.execute([] { throw 1; });
  pool.resize(2, 2);
  pool.execute(nothing);
}

void two_closers() {
  ThreadPoolExecutor pool(one_worker_with(unbounded_queue()));
  pool.prestart_core_thread();
  come_to_rest();
  at_once([&] { pool.close(); }, [&] { pool.close(); });
}

void metrics_during_a_run_and_an_expiry() {
  Options options = server_pool(1, 2);
  options.max_queue_time = 1s;
  ThreadPoolExecutor pool(std::move(options));
  pool.execute([] { this_task::sleep_for(2s); });
  pool.execute(nothing);
  std::this_thread::sleep_for(2s);
  expect(pool.metrics().wait_time.count() <= 2);
}

void cancels_and_submissions_with_an_index() {
  ThreadPoolExecutor pool(server_pool(1, 2));
  pool.execute(nothing);
  come_to_rest();
  Future<void> first = pool.submit(nothing);
  at_once([&] { first.cancel(false); }, [&] { pool.submit(nothing); });
}

void capacity_set_during_a_submission() {
  ThreadPoolExecutor pool(one_worker_with(check::choose(2) == 0 ? bounded_queue(1) : lifo_queue(1)));
  pool.prestart_core_thread();
  come_to_rest();
  at_once([&] { pool.set_queue_capacity(2); }, [&] { pool.execute(nothing); });
}

// The second worker may steal either subtask, while the first runs it itself and takes it out of its lane.
void fork_and_join_beside_a_thief() {
  ThreadPoolExecutor pool(work_stealing_pool(2));
  pool.prestart_all_core_threads();
  come_to_rest();
  const bool joins_oldest_first = check::choose(2) == 0;
  pool.execute([&] {
    int runs = 0;
    Future<void> older = pool.submit([&runs] { ++runs; });
    Future<void> newer = pool.submit(nothing);
    (joins_oldest_first ? older : newer).get_or_run();
    (joins_oldest_first ? newer : older).get_or_run();
    expect(runs == 1);
    expect(pool.stats().queue_size == 0, "what a task has run itself does not stay in its lane");
  });
  pool.await_idle();
  expect(pool.stats().task_count == pool.stats().completed_task_count);
}

// Two workers add their lanes, while another thread counts or sweeps them.
void lanes_are_added_during_a_sweep() {
  ThreadPoolExecutor pool({.core_pool_size = 2, .queue = stealing_queue(), .remove_on_cancel = true});
  const auto all_wake = std::chrono::steady_clock::now() + 1s;
  for (int i = 0; i < 2; ++i) {
    pool.execute([&] {
      std::this_thread::sleep_until(all_wake);
      pool.submit(nothing).cancel(false);
      std::this_thread::sleep_for(1s);
    });
    come_to_rest();
  }
  std::this_thread::sleep_until(all_wake);
  pool.purge_cancelled();
  pool.await_idle();
}

}  // namespace

std::vector<LibraryProgram> scenario_programs() {
  std::vector<LibraryProgram> programs;
  for (const audit::Scenario& scenario : audit::builtin_scenarios()) {
    programs.push_back(
        {scenario.name,
         [&scenario] { play(scenario); },
         {.spawn_failures = scenario.faults.spawn_failures, .spurious_wakes = scenario.faults.spurious_wakes}});
  }
  return programs;
}

std::vector<LibraryProgram> other_programs() {
  return {{"stats_during_work", stats_during_work},
          {"stats_during_a_start_and_a_removal", stats_during_a_start_and_a_removal},
          {"size_of_a_busy_queue", size_of_a_busy_queue},
          {"setters_during_work", setters_during_work},
          {"stop_token_against_interrupts", stop_token_against_interrupts},
          {"shared_completion_service", shared_completion_service},
          {"completion_service_that_is_refused", completion_service_that_is_refused},
          {"queue_across_segments", queue_across_segments},
          {"queue_that_shrinks", queue_that_shrinks},
          {"queue_that_shrinks_beside_a_second_worker", queue_that_shrinks_beside_a_second_worker},
          {"removal_during_a_submission", removal_during_a_submission},
          {"two_setters", two_setters},
          {"idle_waiters_during_work", idle_waiters_during_work},
          {"starts_while_threads_leave", starts_while_threads_leave, {.spawn_failures = 1}},
          {"two_closers", two_closers},
          {"metrics_during_a_run_and_an_expiry", metrics_during_a_run_and_an_expiry},
          {"cancels_and_submissions_with_an_index", cancels_and_submissions_with_an_index},
          {"capacity_set_during_a_submission", capacity_set_during_a_submission},
          {"fork_and_join_beside_a_thief", fork_and_join_beside_a_thief},
          {"lanes_are_added_during_a_sweep", lanes_are_added_during_a_sweep}};
}

}  // namespace tpe::testing
