// Records what each thread touches between two decisions, for the search's reduction by conflicts.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "src/check/runtime/address_space.h"
#include "src/sim/footprint.h"

namespace tpe::checking {

class Footprints {
 public:
  static constexpr std::size_t number_of_thread_starts = 0;
  static constexpr std::size_t number_of_outsiders = 1;

  // An address that the C library has allocated may differ in the next run, so all that are not ours share a number.
  std::size_t number_of(Address address) {
    if (AddressSpace::part_at(address) == AddressSpace::Part::none) return number_of_outsiders;
    return 2 + (numbers_.find_or_add(address / sizeof(Address)).index % (sim::Footprint::numbers - 2));
  }

  void begin_run() {
    stretches_.assign(1, {});
    is_closed_ = false;
  }

  void begin_stretch(sim::ThreadIndex thread, std::size_t decision) { stretches_.push_back({thread, decision}); }

  // Nothing more of this run is wanted.
  void close() { is_closed_ = true; }

  sim::Stretch& of(sim::ThreadIndex thread) {
    if (is_closed_) return unwanted_;
    return stretches_.back().thread == thread ? stretches_.back() : stretches_.emplace_back(sim::Stretch{thread});
  }

  [[nodiscard]] std::span<const sim::Stretch> stretches() const { return stretches_; }

 private:
  IndexMap numbers_;
  std::vector<sim::Stretch> stretches_;
  sim::Stretch unwanted_;
  bool is_closed_ = false;
};

}  // namespace tpe::checking
