#pragma once

#include <array>
#include <chrono>

#include "tpe/detail/platform/clock.h"
#include "tpe/detail/platform/event.h"
#include "tpe/detail/platform/platform.h"
#include "tpe/metrics.h"
#include "tpe/task.h"

namespace TPE_NAMESPACE::detail {

// A task carries the time of its acceptance in ticks of 256 ns, modulo 2^40. So a wait is known modulo 78 hours.
class Stamp {
 public:
  static constexpr std::chrono::hours longest_limit{24};

  static void put_on(Task& task) { TaskAccess::set_time(task, ticks(platform::now()) & mask); }

  // Never more than it has really waited.
  static std::chrono::nanoseconds waited(const Task& task, std::chrono::nanoseconds now) {
    const std::uint64_t whole_ticks = (ticks(now) - TaskAccess::time(task)) & mask;
    return std::chrono::nanoseconds(whole_ticks == 0 ? 0 : (whole_ticks - 1) << tick_bits);
  }

 private:
  static constexpr int tick_bits = 8;
  static constexpr std::uint64_t mask = (std::uint64_t{1} << TaskAccess::time_bits) - 1;

  static std::uint64_t ticks(std::chrono::nanoseconds time) {
    return static_cast<std::uint64_t>(time.count()) >> tick_bits;
  }
};

// The two histograms, in a few copies so that workers seldom share one.
class Timings {
 public:
  void record_expiry(WorkerId worker, std::chrono::nanoseconds waited) {
    Copy& copy = copy_for(worker);
    const Lock lock(copy.mutex);
    copy.wait_time.record(waited);
  }

  void record_run(WorkerId worker, std::chrono::nanoseconds waited, std::chrono::nanoseconds ran) {
    Copy& copy = copy_for(worker);
    const Lock lock(copy.mutex);
    copy.wait_time.record(waited);
    copy.run_time.record(ran);
  }

  void add_to(Metrics& metrics) const {
    for (const Copy& copy : copies_) {
      const Lock lock(copy.mutex);
      metrics.wait_time += copy.wait_time;
      metrics.run_time += copy.run_time;
    }
  }

 private:
  struct alignas(platform::cache_line) Copy {
    mutable BriefMutex mutex;
    Histogram wait_time TPE_GUARDED_BY(mutex);
    Histogram run_time TPE_GUARDED_BY(mutex);
  };

  // Ids are drawn from the same numbers as tasks', in any pattern, so they are scattered first.
  Copy& copy_for(WorkerId worker) { return copies_[(worker * 0x9E3779B97F4A7C15) >> 60]; }

  std::array<Copy, 16> copies_;
};

}  // namespace TPE_NAMESPACE::detail
