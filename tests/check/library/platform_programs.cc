// The insides of the real platform's locks, parker and spin, with stale reads, and where they allow it with no bound.
#include <array>
#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "tests/check/library/programs.h"
#include "tpe/detail/platform/platform.h"
#include "tpe/detail/queue/lane.h"

namespace tpe::testing {
namespace {

using namespace std::chrono_literals;
using check::expect;
namespace platform = detail::platform;

template <class Mutex, int threads>
void threads_count() {
  Mutex mutex;
  int count = 0;
  const auto add = [&] {
    const std::lock_guard lock(mutex);
    ++count;
  };
  std::vector<std::jthread> others;
  for (int i = 1; i < threads; ++i) others.emplace_back(add);
  add();
  others.clear();
  expect(count == threads);
}

void parker_hands_over() {
  platform::Parker parker;
  int data = 0;
  const std::jthread other([&] {
    data = 1;
    parker.unpark();
  });
  platform::Deadline never(forever);
  parker.park(never);
  expect(data == 1);
}

void parker_times_out() {
  platform::Parker parker;
  platform::Deadline deadline(1s);
  parker.park(deadline);
  expect(deadline.has_passed());
}

void spin_ends_either_way() {
  std::atomic<bool> is_ready = false;
  const std::jthread other([&] { is_ready = check::choose(2) == 1; });
  platform::spin_briefly([&] { return is_ready.load(); });
}

struct CounterAndLock {
  void add_one() {
    const detail::Lock lock(mutex);
    counter.add(1, mutex);
  }
  [[nodiscard]] std::uint64_t load() const { return counter.load(mutex); }

  platform::BriefMutex mutex;
  platform::GuardedCounter counter;
};

// As an offer pushes and then looks for sleepers, while a worker enlists and then looks for tasks.
void one_of_two_writers_sees_the_other() {
  CounterAndLock pushed;
  std::atomic<bool> has_sleeper = false;
  bool has_seen_push = false;
  std::jthread worker([&] {
    has_sleeper = true;
    has_seen_push = pushed.load() == 1;
  });
  pushed.add_one();
  const bool has_seen_sleeper = has_sleeper;
  worker.join();
  expect(has_seen_push || has_seen_sleeper);
}

void counter_publishes_what_came_before() {
  CounterAndLock pushed;
  int data = 0;
  const std::jthread reader([&] { expect(pushed.load() == 0 || data == 1); });
  data = 1;
  pushed.add_one();
}

// A lane's lock and counters have the only weak orders of a stealing queue.
void owner_and_thief_share_a_lane() {
  using End = detail::Lane::End;
  detail::Lane lane(End::newest, nullptr);
  std::array<int, 2> runs{};
  const auto push = [&](int& count) {
    Task task([&count] { ++count; });
    lane.push(task);
  };
  const auto run_one = [&](End end) {
    if (Task task; lane.pop(end, task)) task();
  };
  push(runs[0]);
  std::jthread thief([&] { run_one(End::oldest); });
  push(runs[1]);
  run_one(End::newest);
  run_one(End::newest);
  thief.join();
  expect(runs == std::array{1, 1} && lane.empty());
}

}  // namespace

std::vector<LibraryProgram> platform_programs() {
  const check::Options whole{
      .preemptions = check::unbounded, .inside_tpe_locks = true, .stale_reads = check::unbounded};
  // The spins end by the clock, so time must be able to move while other threads can run.
  check::Options with_faults = whole;
  with_faults.spurious_wakes = with_faults.early_timeouts = 1;
  check::Options bounded = with_faults;
  bounded.preemptions = 2;
  bounded.stale_reads = 1;
  return {{"Mutex", threads_count<platform::Mutex, 3>, whole},
          {"BriefMutex", threads_count<platform::BriefMutex, 2>, whole},
          {"Mutex, with faults", threads_count<platform::Mutex, 3>, bounded},
          {"BriefMutex, with faults", threads_count<platform::BriefMutex, 3>, bounded},
          {"a counter and a flag", one_of_two_writers_sees_the_other, whole},
          {"a counter and data", counter_publishes_what_came_before, whole},
          {"a lane", owner_and_thief_share_a_lane, bounded},
          {"a permit", parker_hands_over, with_faults},
          {"a deadline", parker_times_out, with_faults},
          {"a spin", spin_ends_either_way, whole}};
}

}  // namespace tpe::testing
