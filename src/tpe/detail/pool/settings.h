#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "tpe/detail/platform/platform.h"
#include "tpe/duration.h"

namespace TPE_NAMESPACE {

struct Options;

namespace detail {

struct Sizes {
  int core = 0;
  int maximum = 1;
  bool core_times_out = false;

  [[nodiscard]] int kept_when_idle() const { return core_times_out ? 0 : core; }
};

// One word, so that no reader sees the core of one resize with the maximum of another.
class AtomicSizes {
 public:
  explicit AtomicSizes(Sizes sizes) : word_(pack(sizes)) {}

  void store(Sizes sizes) { word_.store(pack(sizes)); }

  [[nodiscard]] Sizes load() const {
    const std::uint64_t word = word_.load();
    return {.core = static_cast<int>(word >> 32),
            .maximum = static_cast<int>(static_cast<std::uint32_t>(word) >> 1),
            .core_times_out = (word & 1) != 0};
  }

 private:
  static std::uint64_t pack(Sizes sizes) {
    return static_cast<std::uint64_t>(sizes.core) << 32 | static_cast<std::uint64_t>(sizes.maximum) << 1 |
           (sizes.core_times_out ? 1U : 0U);
  }

  Atomic<std::uint64_t> word_;
};

struct Settings {
  Sizes sizes;
  Duration keep_alive;
};

// Whether the change might send an idle worker away sooner.
bool lets_workers_go(const Settings& before, const Settings& after);

// These throw std::invalid_argument, naming the option and its value.
void validate(const Settings& settings);
Settings settings_from(const Options& options);

template <class T>
T required(T value, const char* option) {
  if (!value) throw std::invalid_argument(std::string("tpe: ") + option + " must not be empty");
  return value;
}

}  // namespace detail
}  // namespace TPE_NAMESPACE
