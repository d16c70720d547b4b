// Allocation that fails at each point in turn. This binary replaces operator new to do it.
#include <malloc.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <optional>

#include "src/scenario/options_for.h"
#include "tests/unit/helpers.h"
#include "tpe/coroutine.h"

namespace {

struct Injection {
  int allocations_left = -1;  // before the failure; negative: none is planned
  bool is_lasting = false;
  bool has_failed = false;
  std::size_t largest = SIZE_MAX;  // anything larger fails
  bool includes_nothrow = false;
};
thread_local Injection injection;
std::atomic<std::ptrdiff_t> bytes_in_use = 0;

void* counted(void* memory, std::ptrdiff_t sign) noexcept {
  if (memory != nullptr) bytes_in_use += sign * static_cast<std::ptrdiff_t>(malloc_usable_size(memory));
  return memory;
}

void* allocate(std::size_t size, std::size_t alignment) {
  if (size > injection.largest) throw std::bad_alloc();
  if (injection.allocations_left == 0) {
    injection.has_failed = true;
    if (!injection.is_lasting) injection.allocations_left = -1;
    throw std::bad_alloc();
  }
  if (injection.allocations_left > 0) --injection.allocations_left;
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, size) != 0) throw std::bad_alloc();
  return counted(memory, 1);
}

}  // namespace

// NOLINTBEGIN(cppcoreguidelines-no-malloc)
void* operator new(std::size_t size) { return allocate(size, alignof(std::max_align_t)); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return allocate(size, static_cast<std::size_t>(alignment));
}
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  if (!injection.includes_nothrow) return counted(std::malloc(size), 1);
  injection.has_failed = true;
  return nullptr;
}
void operator delete(void* memory) noexcept { std::free(counted(memory, -1)); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(counted(memory, -1)); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(counted(memory, -1)); }
void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  std::free(counted(memory, -1));
}
// NOLINTEND(cppcoreguidelines-no-malloc)

namespace tpe::testing {
namespace {

using namespace audit;

struct Attempt {
  bool met_the_fault;
  bool returned;
};

template <class Action>
Attempt with_failure_at(int allocation, bool is_lasting, Action action) {
  bool returned = false;
  injection = {allocation, is_lasting};
  try {
    action();
    returned = true;
  } catch (const std::bad_alloc&) {     // NOLINT(bugprone-empty-catch)
  } catch (const RejectedExecution&) {  // NOLINT(bugprone-empty-catch): a thread's allocation failed
  }
  return {std::exchange(injection, {}).has_failed, returned};
}

using Submit = void (*)(ThreadPoolExecutor&, std::atomic<int>&);

// Returns whether the fault was met.
bool check_one_failure(const model::Config& config, bool is_busy, Submit submit, int allocation, bool is_lasting) {
  std::atomic<int> runs = 0;
  ThreadPoolExecutor pool(options_for(config, abort_policy()));
  std::optional<Occupy> busy;
  if (is_busy) busy.emplace(pool);
  const Attempt attempt = with_failure_at(allocation, is_lasting, [&] { submit(pool, runs); });
  busy.reset();
  CHECK(pool.await_idle() && (attempt.returned || attempt.met_the_fault));
  CHECK_EQUAL(runs.load(), attempt.returned ? 1 : 0);
  CHECK_EQUAL(pool.stats().task_count, (is_busy ? 1U : 0U) + (attempt.returned ? 1U : 0U));
  settle();
  pool.submit(nothing).get();
  return attempt.met_the_fault;
}

TEST(a_task_runs_exactly_if_its_submission_returns_wherever_allocation_fails) {
  const std::array<Submit, 3> submissions{
      [](ThreadPoolExecutor& pool, std::atomic<int>& runs) {
        pool.execute([&runs, large = std::array<int, 50>{1}] { runs += large[0]; });
      },
      [](ThreadPoolExecutor& pool, std::atomic<int>& runs) { pool.submit([&runs] { ++runs; }); },
      [](ThreadPoolExecutor& pool, std::atomic<int>& runs) {
        if (!pool.try_execute([&runs] { ++runs; })) throw std::bad_alloc();
      }};
  using model::Order;
  int failures = 0;
  for (const auto& [order, capacity] : {std::pair{Order::fifo, 5},
                                        {Order::fifo, 0},
                                        {Order::priority, 5},
                                        {Order::lifo, 5},
                                        {Order::stealing, unlimited}}) {
    for (const auto& [core, is_busy] : {std::pair{0, false}, {1, false}, {1, true}, {2, true}}) {
      for (const Submit submit : submissions) {
        for (const bool is_lasting : {false, true}) {
          const model::Config config{{core, 2}, order, capacity};
          for (int at = 0; check_one_failure(config, is_busy, submit, at, is_lasting); ++at) ++failures;
        }
      }
    }
  }
  CHECK(failures > 300);
}

TEST(a_task_that_has_no_memory_for_its_lane_may_submit_again) {
  int failures = 0;
  for (bool met_the_fault = true; met_the_fault; ++failures) {
    int runs = 0;
    ThreadPoolExecutor pool({.core_pool_size = 1, .queue = stealing_queue(), .remove_on_cancel = true});
    const auto submit = [&] { pool.submit([&runs] { ++runs; }); };
    pool.submit([&] {
          met_the_fault = with_failure_at(failures, true, submit).met_the_fault;
          if (met_the_fault) submit();
        })
        .get();
    pool.await_idle();
    CHECK(runs == 1 && pool.stats().task_count == 2);
  }
  CHECK(failures > 4);
}

TEST(a_task_of_forty_bytes_allocates_nothing) {
  CHECK(!with_failure_at(0, true, [] { Task([bytes = std::array<char, 40>()] { (void)bytes; })(); }).met_the_fault);
  CHECK(with_failure_at(0, true, [] { Task([bytes = std::array<char, 41>()] { (void)bytes; })(); }).met_the_fault);
}

TEST(a_drain_or_purge_that_runs_out_of_memory_loses_no_task) {
  bool met_the_fault = true;
  for (int at = 0; met_the_fault; ++at) {
    Log log;
    ThreadPoolExecutor pool({.core_pool_size = 1, .on_error = log.on_error()});
    const Occupy busy(pool);
    for (int i = 0; i < 100; ++i) pool.submit(nothing).cancel(false), pool.execute(nothing);
    with_failure_at(at, false, [&] { pool.purge_cancelled(); });
    pool.purge_cancelled();
    std::vector<Task> drained;
    met_the_fault = with_failure_at(at, false, [&] { drained = pool.shutdown_now(); }).met_the_fault;
    CHECK_EQUAL(drained.size() + pool.shutdown_now().size(), 100);
  }
}

TEST(shutdown_now_destroys_what_it_has_no_memory_to_hand_back_and_says_how_many) {
  for (const auto& [room, handed_back] : {std::pair{0, 0}, {30, 25}}) {
    for (const model::Order order :
         {model::Order::fifo, model::Order::priority, model::Order::any, model::Order::stealing}) {
      std::vector<std::exception_ptr> errors;
      errors.reserve(2);
      ThreadPoolExecutor pool({.core_pool_size = 1,
                               .queue = audit::queue_for({.order = order}),
                               .on_error = [&](TaskId /*id*/, const std::exception_ptr& e) { errors.push_back(e); }});
      std::vector<Future<void>> futures(101);
      futures[0] = pool.submit([] { this_task::sleep_for(forever); });
      for (std::size_t i = 1; i < futures.size(); ++i) futures[i] = pool.submit(nothing);
      injection = {.largest = static_cast<std::size_t>(room) * sizeof(Task)};
      const std::vector<Task> unrun = pool.close(0s);
      injection = {};
      CHECK(std::cmp_equal(unrun.size(), handed_back) && (unrun.empty() || unrun[0].id() == futures[1].id()));
      CHECK_EQUAL(std::ranges::count_if(futures, &Future<void>::is_cancelled), 100 - handed_back);
      CHECK(pool.is_terminated() && pool.stats().queue_size == 0 && pool.await_idle(0s) && errors.size() == 1);
      CHECK_CONTAINS(detail::what(errors[0]),
                     "tpe: " + std::to_string(100 - handed_back) + " queued tasks were destroyed");
    }
  }
}

TEST(a_chain_a_timer_and_a_loop_end_whichever_allocation_fails) {
  for (int allocation = 0;; ++allocation) {
    ThreadPoolExecutor pool({.core_pool_size = 1, .on_error = [](TaskId, const std::exception_ptr&) {}});
    Scheduler timers(pool);
    Future<int> last;
    Future<void> timer;
    std::atomic<int> visits = 0;
    const Attempt attempt = with_failure_at(allocation, true, [&] {
      Promise<int> promise;
      last = promise.future().then(pool, [](int value) { return value + 1; });
      promise.set_value(1);
      parallel_for(pool, 0, 100, [&](int) { ++visits; });
      timer = timers.after(0s);
    });
    if (timer.valid()) timer.get();
    if (last.valid()) {
      last.wait();
      CHECK(visits == 100 && !last.is_cancelled());
    }
    if (!attempt.met_the_fault) break;
  }
}

// A future that was returned is settled, and a piece has run exactly if its future has a result.
TEST(structured_work_settles_whichever_allocation_fails) {
  int faults = 0;
  for (const bool is_lasting : {false, true}) {
    for (int allocation = 0;; ++allocation, ++faults) {
      ThreadPoolExecutor pool({.core_pool_size = 1, .on_error = [](TaskId, const std::exception_ptr&) {}});
      Scheduler timers(pool);
      std::atomic<int> runs = 0;
      std::array<Future<int>, 6> futures;
      Future<int> timer;
      const auto run = [&] { return ++runs; };
      const Attempt attempt = with_failure_at(allocation, is_lasting, [&] {
        const Strand strand(pool);
        futures[0] = strand.submit(run);
        futures[1] = strand.submit([&] { return pool.submit(run); });
        futures[2] = pool.submit(run);
        futures[2] = timers.within(24h, std::move(futures[2]));
        std::vector<Future<int>> branches;
        branches.push_back(pool.submit([] { return 0; }).share().future());
        const Future<std::vector<int>> all = collect(std::move(branches));
        TaskScope scope(pool, 1, OnFailure::keep_going);
        futures[3] = scope.submit([] { return 0; });
        futures[4] = scope.submit([&] { return pool.submit([] { return 0; }); });
        timer = timers.after(0s, [] { return 0; });
        futures[5] = scope.adopt(std::move(timer));
        scope.join();
      });
      if (timer.valid()) timer.wait();
      int results = 0;
      for (std::size_t i = 0; i < futures.size(); ++i) {
        if (!futures[i].valid()) continue;
        CHECK(i < 3 || futures[i].is_done());
        futures[i].wait();
        if (i < 3 && detail::FutureAccess::core(futures[i])->has_result()) ++results;
      }
      CHECK(pool.await_idle() && runs == results && timers.pending() == 0);
      if (!attempt.met_the_fault) break;
    }
  }
  CHECK(faults > 30);
}

TEST(a_wait_for_a_future_times_out_and_is_woken_with_no_memory) {
  ThreadPoolExecutor pool(single_thread());
  const Occupy busy(pool);
  Future<int> future = pool.submit([] { return 1; });
  injection = {.allocations_left = 0, .is_lasting = true, .includes_nothrow = true};
  while (!injection.has_failed) future.wait_for(1ms);
  injection = {};
  const std::jthread releaser([&] {
    while (!detail::FutureAccess::core(future)->changed().get().has_listeners()) std::this_thread::yield();
    busy.release();
  });
  future.wait();
  CHECK_EQUAL(future.get(), 1);
}

TEST(every_way_of_letting_go_of_a_task_or_a_thread_works_with_no_memory) {
  ThreadPoolExecutor pool(single_thread());
  const Occupy busy(pool);
  Future<void> removed = pool.submit(nothing);
  Future<void> cancelled = pool.submit(nothing);
  const Attempt attempt = with_failure_at(0, true, [&] {
    pool.remove(removed.id());
    cancelled.cancel(true);
    busy.release();
    pool.await_idle();
    pool.shutdown_now();
    pool.close();
  });
  CHECK(attempt.returned && !attempt.met_the_fault && removed.is_cancelled() && pool.is_terminated());
}

TEST(get_or_run_returns_or_throws_whichever_allocation_fails) {
  ThreadPoolExecutor pool(one_worker());
  const Occupy busy(pool);
  for (int allocation = 0;; ++allocation) {
    Future<int> last = pool.submit([] { return 1; }).then(pool, [](int value) { return value + 1; });
    int result = 0;
    const Attempt attempt = with_failure_at(allocation, false, [&] { result = last.get_or_run(); });
    CHECK_EQUAL(result, attempt.returned ? 2 : 0);
    if (!attempt.met_the_fault) break;
  }
}

// ---- Memory that must not grow with the work that is done ----

constexpr int many = 20'000;
constexpr std::ptrdiff_t a_few_bytes_each = 4L * many;

Future<std::ptrdiff_t> poll(ThreadPoolExecutor& pool, int rounds, const std::shared_ptr<void>& owner) {
  if (rounds == 0) return pool.submit([] { return bytes_in_use.load(); });
  return pool.submit(nothing).then(pool, [&pool, rounds, owner] { return poll(pool, rounds - 1, owner); });
}

Future<void> done_at_once() { co_return; }

Future<std::ptrdiff_t> await_in_a_loop(ThreadPoolExecutor& pool) {
  for (int round = 0; round < many; ++round) {
    co_await done_at_once();
    Promise<void> loser;
    std::vector<Future<void>> race;
    race.push_back(loser.future());
    race.push_back(pool.submit(nothing));
    co_await when_any(std::move(race));
  }
  co_return bytes_in_use.load();
}

TEST(a_loop_of_continuations_holds_nothing_for_its_earlier_rounds) {
  ThreadPoolExecutor pool(server_pool(2, 10));
  const std::ptrdiff_t before = bytes_in_use;
  const std::shared_ptr<void> owner = std::make_shared<int>();
  CHECK(poll(pool, many, owner).get() - before < a_few_bytes_each && owner.use_count() == 1);
}

TEST(nor_does_a_waiter_that_runs_a_loop) {
  ThreadPoolExecutor pool(server_pool(1, 10));
  const Occupy busy(pool);
  const std::ptrdiff_t before = bytes_in_use;
  CHECK(await_in_a_loop(pool).get_or_run() - before < a_few_bytes_each);
}

TEST(a_strand_that_is_held_forgets_what_is_cancelled_behind_it) {
  ThreadPoolExecutor pool(fixed_pool(1));
  const Strand strand(pool);
  Promise<void> gate;
  strand.execute([&] { return gate.future(); });
  CHECK(pool.await_idle());
  const std::ptrdiff_t before = bytes_in_use;
  for (int i = 0; i < 20'000; ++i) strand.submit([] {}).cancel(false);
  CHECK(bytes_in_use - before < 200'000);
}

TEST(a_scope_a_strand_and_a_scheduler_hold_nothing_for_work_that_is_done) {
  ThreadPoolExecutor pool(server_pool(2, unlimited));
  Scheduler timers(pool);
  TaskScope scope(pool, 16);
  const Strand strand(pool);
  const std::ptrdiff_t before = bytes_in_use;
  for (int i = 0; i < many; ++i) scope.submit([&] { return timers.within(24h, strand.submit(nothing)); });
  scope.join();
  CHECK(pool.await_idle() && timers.pending() == 0 && bytes_in_use - before < a_few_bytes_each);
}

TEST(after_a_burst_a_server_and_a_scheduler_give_their_memory_back) {
  ThreadPoolExecutor pool(server_pool(1, unlimited));
  Scheduler timers(pool);
  const Future<void> remaining = timers.after(24h);
  const Occupy busy(pool);
  const std::ptrdiff_t before = bytes_in_use;
  {
    std::vector<Future<void>> burst;
    for (int i = 0; i < many; ++i) burst.push_back(pool.submit(nothing)), burst.push_back(timers.after(24h));
    for (std::size_t i = 1; i < burst.size(); i += 2) burst[i].cancel(false);
    busy.release();
    pool.await_idle();
  }
  settle();
  CHECK(bytes_in_use - before < a_few_bytes_each);
}

}  // namespace
}  // namespace tpe::testing
