// What the workloads measure with.
#pragma once

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <future>

namespace tpe::bench {

using Clock = std::chrono::steady_clock;

template <class Action>
double nanoseconds_for(Action action) {
  const Clock::time_point start = Clock::now();
  action();
  return std::chrono::duration<double, std::nano>(Clock::now() - start).count();
}

inline double resident_bytes() {
  long pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return static_cast<double>(pages * sysconf(_SC_PAGESIZE));
}

// Every task counts itself, and the last wakes the waiter.
class alignas(128) Countdown {
 public:
  explicit Countdown(int count) : left_(count) {}
  void count() {
    if (left_.fetch_sub(1) == 1) std::promise<void>(std::move(reached_)).set_value();
  }
  void wait() { zero_.wait(); }

 private:
  std::atomic<int> left_;
  std::promise<void> reached_;
  std::future<void> zero_ = reached_.get_future();
};

inline void churn(int rounds) {
  std::uint64_t x = 1;
  for (int i = 0; i < rounds; ++i) x = (x ^ (x >> 7)) * 0x9e3779b97f4a7c15;
  asm volatile("" : : "r"(x));  // NOLINT(hicpp-no-assembler): keeps the loop
}

}  // namespace tpe::bench
