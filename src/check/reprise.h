// A run mostly begins as the run before did. The accesses in that reprise have been checked already, so the shadow is
// wound back to its end, and they are only added to a checksum, which shows whether they really are the same.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "src/check/shadow.h"

namespace tpe::checking {

class Reprise {
 public:
  explicit Reprise(Shadow& shadow) : shadow_(shadow) {}

  void begin_run(std::optional<std::size_t> first_change) {
    checksum_ = 0;
    is_going_on_ = is_allowed_ && shadow_.can_return() && first_change && *first_change < marks_.size();
    marks_.resize(is_going_on_ ? *first_change + 1 : 0);
    is_going_on_ ? shadow_.return_to(marks_.back().shadow) : shadow_.clear();
  }

  // If it still is when the run has ended, the run was not checked.
  [[nodiscard]] bool is_going_on() const { return is_going_on_; }

  void note_access(Address address, std::size_t size, Touch touch) {
    checksum_ = (std::rotl(checksum_, 23) * 0x9e3779b97f4a7c15) + address + (size << 47) + (std::uint64_t(touch) << 44);
  }

  void note_decision(std::size_t decision) {
    if (is_going_on_) {
      is_going_on_ = decision + 1 != marks_.size() || checksum_ != marks_.back().checksum;
    } else if (shadow_.can_return() || decision == 0) {
      marks_.push_back({shadow_.mark(), checksum_});
    }
  }

  // For the rest of the search.
  void forbid() { is_allowed_ = false; }

 private:
  struct Mark {
    Shadow::Mark shadow;
    std::uint64_t checksum = 0;
  };

  Shadow& shadow_;
  std::vector<Mark> marks_;  // by decision
  std::uint64_t checksum_ = 0;
  bool is_going_on_ = false;
  bool is_allowed_ = true;
};

}  // namespace tpe::checking
