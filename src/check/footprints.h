// Records what each thread touches between two decisions, for the search's reduction by conflicts.
#pragma once

#include <cstddef>
#include <vector>

#include "src/check/address_space.h"
#include "src/check/symbols.h"
#include "src/engine/footprint.h"

namespace tpe::checking {

class Footprints {
 public:
  static constexpr std::size_t number_of_thread_starts = 0;
  static constexpr std::size_t number_of_outsiders = 1;

  // An address that the C library has allocated may differ in the next run, so all that are neither ours nor a static's
  // share a number.
  std::size_t number_of(Address address) {
    const Address word = address / sizeof(Address);
    const bool is_new = !numbers_.contains(word);
    const bool is_ours = AddressSpace::part_at(address) != AddressSpace::Part::none;
    if (is_new && !is_ours && !is_in_a_library(address)) return number_of_outsiders;
    return 2 + ((is_new && is_shared ? word : numbers_.find_or_add(word).index) % (engine::Footprint::numbers - 2));
  }

  void begin_run() {
    stretches_.assign(1, {});
    is_closed_ = false;
  }

  // Nothing more of a redundant run is wanted, except by the unbounded search.
  void note_decision(const engine::Option& taken, std::size_t decision, bool is_redundant) {
    is_closed_ = is_redundant && !is_by_steps;
    if (!is_closed_ && !(is_by_steps && taken.is_within_step())) stretches_.push_back({taken.thread, decision});
  }

  // A thread's first operation comes in one step with its start.
  void note_scheduling_point(engine::ThreadIndex thread, engine::Time now) {
    if (!is_by_steps) return;
    if (of(thread).has_stepped) stretches_.push_back({thread});
    stretches_.back().has_stepped = true;
    stretches_.back().time = now;
  }

  std::size_t latest_of(engine::ThreadIndex thread) { return of(thread), stretches_.size() - 1; }

  engine::Stretch& of(engine::ThreadIndex thread) {
    if (is_closed_) return unwanted_;
    return stretches_.back().thread == thread ? stretches_.back() : stretches_.emplace_back(engine::Stretch{thread});
  }

  [[nodiscard]] const std::vector<engine::Stretch>& stretches() const { return stretches_; }

  // For the unbounded search, a stretch is one step, whether or not there was a decision before it.
  bool is_by_steps = false;

  // With another process, which meets new objects in another order.
  bool is_shared = false;

 private:
  IndexMap numbers_;
  std::vector<engine::Stretch> stretches_;
  engine::Stretch unwanted_;
  bool is_closed_ = false;
};

}  // namespace tpe::checking
