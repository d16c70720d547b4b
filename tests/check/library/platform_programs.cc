// The insides of the real platform's locks, parker and spin, with no bound on preemptions or on stale reads.
#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "tests/check/library/programs.h"
#include "tpe/detail/platform/platform.h"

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
          {"a permit", parker_hands_over, with_faults},
          {"a deadline", parker_times_out, with_faults},
          {"a spin", spin_ends_either_way, whole}};
}

}  // namespace tpe::testing
