// The states beyond which one process has searched everything, kept where a second process can read them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "src/engine/footprint.h"

namespace tpe::engine {

// It lives in shared memory that starts as zeros, and has one writer. Once it is full, more states are left out.
class FinishedStates {
 public:
  struct Finished {
    int preemptions = 0;  // that it took to get there
    std::span<const Footprint> windows;
  };

  FinishedStates() = delete;

  void add(const Fingerprint& state, const Finished& finished);
  [[nodiscard]] std::optional<Finished> find(const Fingerprint& state, int most_preemptions);

 private:
  static constexpr std::size_t most_records = std::size_t{1} << 21;

  struct Record {
    Fingerprint state;
    int preemptions;
    std::uint32_t first_window;
    std::uint32_t window_count;
  };

  std::uint32_t record_count_;
  std::uint32_t window_count_;
  std::array<std::uint32_t, 2 * most_records> slots_;  // a record's place, counted from 1
  std::array<Record, most_records> records_;
  std::array<Footprint, 4 * most_records> windows_;
};

}  // namespace tpe::engine
