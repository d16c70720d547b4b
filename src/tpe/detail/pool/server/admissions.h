#pragma once

#include <algorithm>
#include <cstdint>

#include "tpe/detail/platform/event.h"
#include "tpe/detail/platform/platform.h"

namespace TPE_NAMESPACE::detail {

class Pool;

// The two numbers by which a threads_first pool is run, in place of its queue's size.
//
// - The unfinished tasks have been admitted and not yet discharged. They decide whether the pool is saturated.
// - The demand decides how many workers it needs. A task that is discharged, as its future is about to be done, is
//   retained in the demand until its worker is free, or until it has left the queue.
//
// Each is the difference of two counters. Callers read the workers' ones only when the pool seems full, or could grow.
class Admissions {
 public:
  explicit Admissions(const Pool& pool) : pool_(&pool) {}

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
    relieved_.fetch_add(1);
    discharged_.fetch_add(1);
    report(event::Discharge{task});
  }

  void discharge_and_retain(TaskNumber task) {
    discharged_.fetch_add(1);
    report(event::Discharge{task});
    report(event::Retain{pool_});
  }

  void relieve() {
    relieved_.fetch_add(1);
    report(event::Relieve{pool_});
  }

  // The caller then sees to it that the pool grows.
  void retain_again() {
    relieved_.fetch_sub(1);
    report(event::Retain{pool_});
  }

  // Neither is more than it was at some moment during the call.
  [[nodiscard]] std::uint64_t unfinished() const { return admitted_and_not(discharged_); }
  [[nodiscard]] std::uint64_t demand() const { return admitted_and_not(relieved_); }

 private:
  [[nodiscard]] std::uint64_t admitted_and_not(const Atomic<std::uint64_t>& gone) const {
    const std::uint64_t admitted = admitted_.load();
    return difference(admitted, gone.load());
  }

  // Between the two reads, later tasks may have come and gone.
  static std::uint64_t difference(std::uint64_t admitted, std::uint64_t discharged) {
    return admitted - std::min(admitted, discharged);
  }

  const Pool* const pool_;
  alignas(platform::cache_line) Atomic<std::uint64_t> admitted_{0};
  Atomic<std::uint64_t> discharged_as_last_read_{0};
  alignas(platform::cache_line) Atomic<std::uint64_t> discharged_{0};
  Atomic<std::uint64_t> relieved_{0};
};

}  // namespace TPE_NAMESPACE::detail
