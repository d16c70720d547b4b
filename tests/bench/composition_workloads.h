// The workloads for timers, continuations and loops. A pool takes part in those that it has a member for:
//
//   Timer after(nanoseconds, callable) and cancel(Timer&);  int chain(links);  for_each(count, body)
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "tests/bench/measuring.h"

namespace tpe::bench {

// The same scatter as in JdkContender.java.
inline std::chrono::nanoseconds scattered(int index, std::chrono::nanoseconds range) {
  return std::chrono::nanoseconds(static_cast<std::int64_t>(index) * 2'654'435'761 % range.count());
}

// All are scheduled, between one and two minutes away, and then all are cancelled. The clock stops when the last one's
// captures are gone, which for Asio is after it has called the handler with an error.
template <class Pool>
double nanoseconds_per_cancelled_timer(Pool& pool, int count) {
  struct Capture {
    explicit Capture(Countdown& counter) : gone(&counter) {}
    Capture(Capture&& other) noexcept : gone(std::exchange(other.gone, nullptr)) {}
    ~Capture() {
      if (gone != nullptr) gone->count();
    }
    Countdown* gone;
  };
  Countdown gone(count);
  return nanoseconds_for([&] {
           std::vector<typename Pool::Timer> timers;
           timers.reserve(static_cast<std::size_t>(count));
           for (int i = 0; i < count; ++i) {
             const auto delay = std::chrono::minutes(1) + scattered(i, std::chrono::minutes(1));
             timers.push_back(pool.after(delay, [capture = Capture(gone)] {}));
           }
           for (auto& timer : timers) pool.cancel(timer);
           gone.wait();
         }) /
         count;
}

// Timers that are scattered, a thousand to the second. In microseconds, at that quantile.
template <class Pool>
double lateness(Pool& pool, double quantile, int count = 1000) {
  std::vector<double> late(static_cast<std::size_t>(count));
  std::vector<typename Pool::Timer> timers;
  Countdown done(count);
  for (int i = 0; i < count; ++i) {
    const auto delay = std::chrono::milliseconds(20) + scattered(i, std::chrono::milliseconds(count));
    timers.push_back(pool.after(delay, [&, i, due = Clock::now() + delay] {
      late[static_cast<std::size_t>(i)] = std::chrono::duration<double, std::micro>(Clock::now() - due).count();
      done.count();
    }));
  }
  done.wait();
  std::ranges::sort(late);
  return late[static_cast<std::size_t>(quantile * count)];
}

// From making the first link to the last one's result. Each link runs as a task of the pool.
template <class Pool>
double nanoseconds_per_link(Pool& pool, int links) {
  return nanoseconds_for([&] {
           if (pool.chain(links) != links) throw std::logic_error("the chain gave a wrong sum");
         }) /
         links;
}

// The median of many loops over the same array, in microseconds.
template <class Pool>
double microseconds_per_loop(Pool& pool, int count, int loops) {
  std::vector<std::uint64_t> cells(static_cast<std::size_t>(count), 1);
  std::vector<double> samples(static_cast<std::size_t>(loops));
  for (double& sample : samples) {
    sample = nanoseconds_for([&] {
      pool.for_each(count, [data = cells.data()](int index) {
        std::uint64_t x = data[index];
#pragma GCC unroll 8  // or else where the linker happens to put this loop decides the row
        for (int round = 0; round < 8; ++round) x = (x ^ (x >> 7)) * 0x9e3779b97f4a7c15;
        data[index] = x;
      });
    });
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2] / 1000;
}

template <class Pool>
void measure_composition(const std::string& workload, Pool& pool) {
  const auto warm = [](auto measure, int count) { return measure(count / 4), measure(count / 4), measure(count); };
  if constexpr (requires { typename Pool::Timer; }) {
    if (workload == "timers")
      std::cout << warm([&](int n) { return nanoseconds_per_cancelled_timer(pool, n); }, 1'000'000);
    if (workload == "median_lateness") std::cout << lateness(pool, 0.5);
    if (workload == "tail_lateness") std::cout << lateness(pool, 0.99);
  }
  if constexpr (requires { pool.chain(1); }) {
    if (workload == "chain") std::cout << warm([&](int n) { return nanoseconds_per_link(pool, n); }, 100'000);
  }
  if constexpr (requires { pool.bytes_per_timer(); }) {
    if (workload == "timer_memory") std::cout << pool.bytes_per_timer();
    if (workload == "link_memory") std::cout << pool.bytes_per_link();
  }
  if constexpr (requires { pool.for_each(1, [](int) {}); }) {
    if (workload == "large_loop") std::cout << microseconds_per_loop(pool, 10'000'000, 15);
    if (workload == "small_loop") std::cout << microseconds_per_loop(pool, 10'000, 5000);
  }
}

template <class Pool>
void perform_composition(const std::string& workload, Pool& pool, int size) {
  if constexpr (requires { typename Pool::Timer; }) {
    if (workload == "timers") return void(nanoseconds_per_cancelled_timer(pool, size));
    if (workload.ends_with("lateness")) return void(lateness(pool, 0.5, size));
  }
  if constexpr (requires { pool.chain(1); }) {
    if (workload == "chain") return void(nanoseconds_per_link(pool, size));
  }
  if constexpr (requires { pool.for_each(1, [](int) {}); }) {
    if (workload == "large_loop") return void(microseconds_per_loop(pool, 10'000'000, size));
    if (workload == "small_loop") return void(microseconds_per_loop(pool, 10'000, size));
  }
  throw std::invalid_argument("this pool has no work to count in " + workload);
}

}  // namespace tpe::bench
