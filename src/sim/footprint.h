// What a thread did between two decisions, as far as another thread could tell.
#pragma once

#include <bitset>
#include <cstddef>
#include <optional>

#include "src/sim/simulation.h"

namespace tpe::sim {

// Shared objects have numbers, which are the same in every run. Objects that share a number only seem to conflict.
struct Footprint {
  static constexpr std::size_t numbers = 128;

  static Footprint everything() { return {~std::bitset<numbers>(), ~std::bitset<numbers>()}; }

  [[nodiscard]] bool conflicts_with(const Footprint& other) const {
    return ((writes & (other.reads | other.writes)) | (reads & other.writes)).any();
  }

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
};

}  // namespace tpe::sim
