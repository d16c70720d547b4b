#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace tpe::checking {

// For each thread, the latest of its moments that happen before some point of the run.
class VectorClock {
 public:
  using Moment = std::uint32_t;

  Moment operator[](std::size_t thread) const { return thread < moments_.size() ? moments_[thread] : 0; }

  void set(std::size_t thread, Moment moment) {
    if (moments_.size() <= thread) moments_.resize(thread + 1);
    moments_[thread] = moment;
  }

  void join(const VectorClock& other) {
    if (moments_.size() < other.moments_.size()) moments_.resize(other.moments_.size());
    for (std::size_t i = 0; i < other.moments_.size(); ++i) moments_[i] = std::max(moments_[i], other.moments_[i]);
  }

  void clear() { moments_.clear(); }

 private:
  std::vector<Moment> moments_;
};

}  // namespace tpe::checking
