// What a thread did between two decisions, as far as another thread could tell.
#pragma once

#include <bitset>
#include <cstddef>
#include <optional>

#include "src/engine/scheduler.h"

namespace tpe::engine {

// Shared objects have numbers, which are the same in every run. Objects that share a number only seem to conflict.
struct Footprint {
  static constexpr std::size_t numbers = 128;

  static Footprint everything() { return {~std::bitset<numbers>(), ~std::bitset<numbers>()}; }

  [[nodiscard]] bool conflicts_with(const Footprint& other) const {
    return ((writes & (other.reads | other.writes)) | (reads & other.writes)).any();
  }

  [[nodiscard]] bool is_empty() const { return reads.none() && writes.none(); }

  void operator|=(const Footprint& other) {
    reads |= other.reads;
    writes |= other.writes;
  }

  std::bitset<numbers> reads;
  std::bitset<numbers> writes;  // and what the thread had to wait for
};

// A new one begins at each decision, and when another thread takes over without one.
struct Stretch {
  ThreadIndex thread = 0;
  std::optional<std::size_t> decision{};  // that began it, counted from 0
  Footprint footprint{};

  // It changed what another thread was already waiting for, or it ended by giving way.
  bool is_contested = false;

  // The rest is for WholeSearch, and names other stretches by their places in the run.
  bool has_stepped = false;
  bool may_wait = false;                 // for something that the next two do not describe
  bool has_timed_out = false;            // and so came after all that was done at an earlier time
  std::optional<std::size_t> enabler{};  // let go of what it waited for
  std::optional<std::size_t> rival{};    // had taken that
  std::optional<std::size_t> starter{};  // of its thread, if this is the first
  Time time = 0;
};

}  // namespace tpe::engine
