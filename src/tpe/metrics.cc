#include "tpe/metrics.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <string>

namespace TPE_NAMESPACE {
namespace {

using std::chrono::nanoseconds;

// Like a float: an exponent, and the two bits after the leading one. A bucket includes its upper end, as in Prometheus.
std::size_t bucket_of(nanoseconds length) {
  const auto below = static_cast<std::uint64_t>(std::max<std::int64_t>(length.count(), 1) - 1);
  const auto shift = static_cast<std::size_t>(std::bit_width(below >> 3));
  return (4 * shift) + (below >> shift);
}

nanoseconds middle_of(std::size_t bucket) {
  const std::size_t shift = std::max<std::size_t>(bucket / 4, 1) - 1;
  const std::uint64_t start = (bucket - (4 * shift)) << shift;
  return nanoseconds(start + 1 + ((std::uint64_t{1} << shift) / 2));
}

std::int64_t saturating_sum(std::int64_t a, std::int64_t b) {
  return a + std::min(b, std::numeric_limits<std::int64_t>::max() - a);
}

}  // namespace

void Histogram::record(nanoseconds length) noexcept {
  ++buckets_[bucket_of(length)];
  sum_ = saturating_sum(sum_, std::max<std::int64_t>(length.count(), 0));
}

Histogram& Histogram::operator+=(const Histogram& other) noexcept {
  std::ranges::transform(buckets_, other.buckets_, buckets_.begin(), std::plus());
  sum_ = saturating_sum(sum_, other.sum_);
  return *this;
}

std::uint64_t Histogram::count() const noexcept { return count_up_to(nanoseconds::max()); }

std::uint64_t Histogram::count_up_to(nanoseconds length) const noexcept {
  return std::accumulate(buckets_.begin(), buckets_.begin() + bucket_of(length) + 1, std::uint64_t{0});
}

nanoseconds Histogram::quantile(double q) const {
  if (std::isnan(q) || q < 0 || q > 1)
    throw std::invalid_argument("tpe: a quantile must be from 0 to 1, not " + std::to_string(q));
  const std::uint64_t total = count();
  if (total == 0) return nanoseconds(0);
  const auto rank =
      std::clamp<std::uint64_t>(static_cast<std::uint64_t>(std::ceil(q * static_cast<double>(total))), 1, total);
  std::size_t bucket = 0;
  for (std::uint64_t seen = buckets_[0]; seen < rank; seen += buckets_[bucket]) ++bucket;
  return middle_of(bucket);
}

}  // namespace TPE_NAMESPACE
