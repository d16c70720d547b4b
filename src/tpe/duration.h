#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <type_traits>

#include "tpe/detail/platform/namespace.h"

namespace TPE_NAMESPACE {

// A length of time in whole nanoseconds. Conversion rounds up, so that no wait ends early, and saturates, so that
// `hours::max()` means `forever` instead of overflowing.
class Duration {
 public:
  constexpr Duration() = default;

  // Throws std::invalid_argument for NaN.
  template <class Rep, class Period>
  constexpr Duration(std::chrono::duration<Rep, Period> duration) {  // NOLINT(google-explicit-constructor)
    // Widening a double would turn 0.1 s into a little more, which then rounds up to a nanosecond too many.
    using Real = std::conditional_t<std::is_floating_point_v<Rep>, std::common_type_t<Rep, double>, long double>;
    constexpr std::intmax_t common = std::gcd(Period::den, std::nano::den);
    constexpr std::intmax_t multiplier = std::nano::den / common;
    constexpr std::intmax_t divisor = Period::den / common;
    count_ = saturating_ceiling(static_cast<Real>(duration.count()) * static_cast<Real>(Period::num) *
                                static_cast<Real>(multiplier) / static_cast<Real>(divisor));
  }

  [[nodiscard]] constexpr std::chrono::nanoseconds nanoseconds() const noexcept {
    return std::chrono::nanoseconds(count_);
  }

  friend constexpr std::strong_ordering operator<=>(Duration, Duration) = default;

 private:
  using Limits = std::numeric_limits<std::int64_t>;

  static constexpr std::int64_t saturating_ceiling(long double count) {
    if (count >= static_cast<long double>(Limits::max())) return Limits::max();
    if (count <= static_cast<long double>(Limits::min())) return Limits::min();
    if (!(count < static_cast<long double>(Limits::max()))) throw std::invalid_argument("tpe: a duration is NaN");
    const auto whole = static_cast<std::int64_t>(count);
    return static_cast<long double>(whole) < count ? whole + 1 : whole;
  }

  std::int64_t count_ = 0;
};

inline constexpr Duration forever = std::chrono::nanoseconds::max();

}  // namespace TPE_NAMESPACE
