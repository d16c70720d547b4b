#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "tpe/detail/platform/namespace.h"

namespace TPE_NAMESPACE {

// Counts lengths of time in fixed memory: four buckets for each doubling.
class Histogram {
 public:
  void record(std::chrono::nanoseconds length) noexcept;
  Histogram& operator+=(const Histogram& other) noexcept;

  [[nodiscard]] std::uint64_t count() const noexcept;
  [[nodiscard]] std::chrono::nanoseconds sum() const noexcept { return std::chrono::nanoseconds(sum_); }

  // The length that a share `q` of the records do not pass, within 12.5%. It is 0 if there are none. Throws
  // std::invalid_argument unless 0 <= q <= 1.
  [[nodiscard]] std::chrono::nanoseconds quantile(double q) const;

  // How many records are no longer than `length`. It is exact if that is a power of two.
  [[nodiscard]] std::uint64_t count_up_to(std::chrono::nanoseconds length) const noexcept;

 private:
  std::array<std::uint64_t, 248> buckets_{};
  std::int64_t sum_ = 0;  // stays at its greatest, 292 years, once it gets there
};

// What a server wants to know, beside Stats. Everything counts from the pool's construction.
struct Metrics {
  std::uint64_t refused_count = 0;  // calls of the policy, and refusals by try_execute and try_submit
  std::uint64_t expired_count = 0;
  std::uint64_t failed_count = 0;  // tasks that threw on a worker, with or without a future
  Histogram wait_time{};           // from acceptance to the start or the expiry; only with record_timings
  Histogram run_time{};            // only with record_timings
};

}  // namespace TPE_NAMESPACE
