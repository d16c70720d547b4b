#pragma once

#include <algorithm>
#include <cstdint>

#include "tpe/detail/platform/event.h"
#include "tpe/detail/platform/platform.h"

namespace TPE_NAMESPACE::detail {

// Under threads_first, the tasks that have been admitted and not yet discharged: they are queued, running, or about to
// be queued. This number, and not the queue, decides both whether the pool is saturated and how many workers it needs.
//
// It is the difference of two counters that never fall. Callers read the workers' one only when the pool seems full.
class Admissions {
 public:
  bool try_admit(TaskNumber task, std::uint64_t limit) {
    for (std::uint64_t admitted = admitted_.load();;) {
      if (difference(admitted, discharged_as_last_read_.load()) >= limit) {
        const std::uint64_t discharged = discharged_.load();
        if (difference(admitted, discharged) >= limit) return false;
        discharged_as_last_read_.store(discharged);
      }
      if (admitted_.compare_exchange_strong(admitted, admitted + 1)) break;
    }
    report(event::Admit{task});
    return true;
  }

  void discharge(TaskNumber task) {
    discharged_.fetch_add(1);
    report(event::Discharge{task});
  }

  // No more than there were at the first read.
  [[nodiscard]] std::uint64_t unfinished() const {
    const std::uint64_t admitted = admitted_.load();
    return difference(admitted, discharged_.load());
  }

 private:
  // Between the two reads, later tasks may have come and gone.
  static std::uint64_t difference(std::uint64_t admitted, std::uint64_t discharged) {
    return admitted - std::min(admitted, discharged);
  }

  alignas(platform::cache_line) Atomic<std::uint64_t> admitted_{0};
  Atomic<std::uint64_t> discharged_as_last_read_{0};
  alignas(platform::cache_line) Atomic<std::uint64_t> discharged_{0};
};

}  // namespace TPE_NAMESPACE::detail
