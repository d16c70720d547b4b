#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <limits>

#include "tpe/duration.h"

namespace TPE_NAMESPACE::detail {

class TimerQueue;

using TimePoint = std::chrono::steady_clock::time_point;

// Saturates at the last time point, which never comes.
inline TimePoint later_by(TimePoint time, Duration delay) noexcept {
  const std::chrono::nanoseconds wait = std::max(delay, Duration()).nanoseconds();
  return wait < TimePoint::max() - time ? time + wait : TimePoint::max();
}

// What waits in a TimerQueue: a timer, or a time limit.
class Alarm {
 public:
  // On the queue's thread, when it is due.
  virtual void ring() noexcept = 0;

  // The queue is closing, and this must leave it.
  virtual void abandon() noexcept = 0;

  [[nodiscard]] virtual bool repeats() const noexcept { return false; }

  // Under the queue's lock.
  static constexpr std::size_t nowhere = std::numeric_limits<std::size_t>::max();
  std::size_t place_in_heap = nowhere;
  bool is_with_pool = false;

 protected:
  ~Alarm() = default;
};

}  // namespace TPE_NAMESPACE::detail
