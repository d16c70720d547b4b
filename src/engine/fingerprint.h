#pragma once

#include <cstddef>
#include <cstdint>

namespace tpe::engine {

// A 128-bit hash of a history. The search takes equal fingerprints for equal histories.
struct Fingerprint {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  void add(const Fingerprint& other) {
    low = scramble(low ^ scramble(other.low + 0x9e3779b97f4a7c15)) + high;
    high = scramble(high + other.high + 0xc2b2ae3d27d4eb4f) ^ low;
  }

  void add(std::uint64_t value) { add(Fingerprint{value, 0}); }

  bool operator==(const Fingerprint&) const = default;

  struct Hash {
    std::size_t operator()(const Fingerprint& fingerprint) const noexcept { return fingerprint.low; }
  };

 private:
  // The finalizer of SplitMix64: a bijection in which every input bit moves every output bit.
  static std::uint64_t scramble(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }
};

}  // namespace tpe::engine
