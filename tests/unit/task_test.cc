// The value types: Task, TaskId, Duration, and what prints.
#include <array>
#include <cmath>
#include <unordered_set>

#include "tests/unit/helpers.h"
#include "tpe/detail/pool/ctl.h"

namespace tpe::testing {
namespace {

static_assert(sizeof(Task) == 64);
static_assert(!std::is_copy_constructible_v<Task> && std::is_nothrow_move_constructible_v<Task>);
static_assert(!std::is_constructible_v<Task, int> && !std::is_constructible_v<Task, void (*)(int)>);
static_assert(!std::is_move_constructible_v<ThreadPoolExecutor> && !std::is_copy_constructible_v<Future<int>>);

TEST(a_task_runs_once_and_then_lets_go_of_its_captures) {
  Log log;
  Task task([&log, guard = on_destruction(log.task("destroyed"))] { log.add("ran"); });
  const TaskId id = task.id();
  task();
  CHECK_EQUAL(log.text(), "ran destroyed");
  CHECK(!task && task.id() == id);
  CHECK_THROWS(std::logic_error, task());
}

TEST(a_task_is_empty_from_nothing_a_null_pointer_or_an_empty_function) {
  void (*null)() = nullptr;
  CHECK(!Task() && !Task(null) && !Task(std::function<void()>()) && !Task(std::function<int(std::stop_token)>()));
  CHECK(Task(null).id() == TaskId() && Task(nothing));
  CHECK_THROWS(std::logic_error, Task()());
  ThreadPoolExecutor pool;
  CHECK_THROWS(std::invalid_argument, pool.execute(null));
  CHECK_THROWS(std::invalid_argument, pool.try_execute(Task()));
  CHECK_THROWS(std::invalid_argument, pool.submit(null));
  CHECK_EQUAL(pool.stats().largest_pool_size, 0);
}

TEST(id_and_priority_survive_moves) {
  Task first(nothing, {7});
  const TaskId id = first.id();
  Task second = std::move(first);
  Task third(nothing);
  CHECK(third.id() != id);
  third = std::move(second);
  CHECK(third.id() == id && third.priority().value == 7);
  CHECK(std::unordered_set<TaskId>{id, third.id(), TaskId()}.size() == 2 && TaskId() < id);
  CHECK(printed(id) != printed(TaskId()));
}

TEST(large_overaligned_and_self_referring_captures_survive_moves) {
  struct alignas(128) Aligned {
    void operator()() const { *seen += reinterpret_cast<std::uintptr_t>(this) % 128 == 0 ? "a" : "?"; }
    std::string* seen;
  };
  std::string seen;
  std::vector<Task> tasks;
  // On the heap, since under g++'s AddressSanitizer the stack does not honour so large an alignment.
  const auto aligned = std::make_unique<Aligned>();
  aligned->seen = &seen;
  tasks.emplace_back(*aligned);
  tasks.emplace_back([&seen, large = std::array<char, 500>{'b'}] { seen += large[0]; });
  tasks.emplace_back([&seen, short_string = std::string("c")] { seen += short_string; });
  for (Task& task : tasks) task();
  CHECK_EQUAL(seen, "abc");
}

TEST(a_callable_that_takes_either_gets_the_token) {
  struct Either {
    bool operator()() const { return false; }
    bool operator()(const std::stop_token& token) const { return token.stop_possible(); }
  };
  ThreadPoolExecutor pool;
  CHECK(pool.submit(Either()).get());
}

TEST(report_move_only_captures_and_results_compile) {
  ThreadPoolExecutor pool;
  pool.execute([owned = std::make_unique<int>(1)] {});
  pool.execute(Task(nothing), {5});
  const auto unwrap = [](std::unique_ptr<int> owned) { return *owned; };
  CHECK_EQUAL(pool.submit(std::bind_front(unwrap, std::make_unique<int>(3))).get(), 3);
  CHECK_EQUAL(*pool.submit([owned = std::make_unique<int>(2)]() mutable { return std::move(owned); }).get(), 2);
}

TEST(durations_round_up_and_saturate) {
  using std::chrono::duration;
  CHECK(Duration(duration<long, std::pico>(1)) == 1ns && Duration(duration<double, std::nano>(1.5)) == 2ns);
  CHECK(Duration(0.1s) == 100ms && Duration(duration<int, std::ratio<1, 3>>(1)) == 333'333'334ns);
  CHECK(Duration(std::chrono::hours::max()) == forever && Duration(duration<double>(INFINITY)) == forever);
  CHECK(Duration(duration<std::uint64_t, std::nano>::max()) == forever);
  CHECK(Duration(std::chrono::years::min()).nanoseconds() == std::chrono::nanoseconds::min());
  CHECK(Duration(std::chrono::nanoseconds::max() - 1ns) < forever && Duration(-1s) < Duration());
  CHECK_THROWS(std::invalid_argument, Duration(duration<double>(NAN)));
}

TEST(enums_and_stats_print) {
  CHECK_EQUAL(printed(RunState::tidying) + " " + printed(RejectReason::no_thread), "tidying no_thread");
  CHECK_EQUAL(printed(Stats{RunState::stop, 1, 2, 3, 4, 5, 6, 7}),
              "stop, pool size 1, active 2, largest 3, queued 4, tasks 5, completed 6, rejected 7");
}

TEST(ctl_has_the_documented_bits) {
  using detail::Ctl;
  std::string bits;
  for (const RunState state :
       {RunState::running, RunState::shutdown, RunState::stop, RunState::tidying, RunState::terminated}) {
    const Ctl full = Ctl(state, Ctl::capacity - 1).with_one_more();
    CHECK(full.state() == state && full.count() == (1 << 29) - 1 && full.is_running() == (state == RunState::running));
    bits += std::to_string(static_cast<std::uint32_t>(full.word()) >> 29);
  }
  CHECK_EQUAL(bits, "70123");
}

}  // namespace
}  // namespace tpe::testing
