// The programs that hold continuations, timers, coroutines, loops and Asio's handlers to their properties.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tpe/check.h"
#include "tpe/tpe.h"

namespace tpe::testing {

using namespace std::chrono_literals;  // NOLINT(google-global-names-in-headers)
using check::choose;
using check::expect;

struct Program {
  std::string property;  // its name in spec/properties.md
  std::string name;
  void (*body)();
  check::Options options;
};

std::vector<Program>& composition_programs();

#define PROGRAM(property, name, ...)                                                                              \
  void name();                                                                                                    \
  const bool name##_added = (composition_programs().push_back({#property, #name, &(name), {__VA_ARGS__}}), true); \
  void name()

enum class Outcome { result, cancelled, rejected, failed };

template <class T>
Outcome outcome_of(Future<T>& future) {
  try {
    (void)future.get();
    return Outcome::result;
  } catch (const Cancelled&) {
    return Outcome::cancelled;
  } catch (const RejectedExecution&) {
    return Outcome::rejected;
  } catch (const std::domain_error&) {
    return Outcome::failed;
  }
}

inline void come_to_rest() { std::this_thread::sleep_for(1ms); }

// The first runs on a thread of its own.
inline void at_once(const std::function<void()>& first, const std::function<void()>& second) {
  const std::jthread other(first);
  second();
}

// A capture that clears the flag as it goes. The flag is plain, so a read that its end does not precede is a race.
inline auto capture_that_clears(bool& is_alive) {
  is_alive = true;
  const auto clear = [](bool* flag) { *flag = false; };
  return std::unique_ptr<bool, decltype(clear)>(&is_alive);
}

// Its one worker has started, which spares each program those schedules.
inline std::unique_ptr<ThreadPoolExecutor> started_pool(Options options = fixed_pool(1)) {
  auto pool = std::make_unique<ThreadPoolExecutor>(std::move(options));
  pool->prestart_core_thread();
  come_to_rest();
  return pool;
}

// It refuses everything for that long.
inline std::unique_ptr<ThreadPoolExecutor> saturated_pool(Duration time, RejectionPolicy policy = abort_policy()) {
  auto pool = std::make_unique<ThreadPoolExecutor>(
      Options{.core_pool_size = 1, .queue = synchronous_queue(), .rejection_policy = std::move(policy)});
  pool->execute([time] { std::this_thread::sleep_for(time.nanoseconds()); });
  come_to_rest();
  return pool;
}

// In each of the ways that a pool can end.
inline void end(std::unique_ptr<ThreadPoolExecutor>& pool) {
  switch (choose(3)) {
    case 0: return pool->shutdown();
    case 1: return (void)pool->shutdown_now();
    default: return pool.reset();
  }
}

}  // namespace tpe::testing
