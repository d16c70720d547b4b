// How the real platform steps aside in a run of tpe::check. Each function returns whether the checker has done the job.
// It takes over locks, parks and spins, whose insides would only multiply the schedules, and whatever would differ from
// one run or machine to the next. In any other build they return false, and compile to nothing.
#pragma once

#include <chrono>
#include <cstdint>

#include "tpe/detail/platform/event.h"
#include "tpe/detail/platform/thread_locals.h"

namespace TPE_NAMESPACE::detail::platform::checker {

#ifdef TPE_CHECK

bool lock(void* address) noexcept;
bool unlock(void* address) noexcept;
bool park(bool& permit, std::chrono::steady_clock::time_point deadline, const ThreadLocals& locals) noexcept;
bool unpark(bool& permit) noexcept;
bool skips_spins() noexcept;
bool take_number(std::uint64_t& number) noexcept;
bool is_running() noexcept;

// `is_interrupted` is this_task's, which the checker cannot link with.
void report(const event::Any& event, const ThreadLocals& locals, bool (*is_interrupted)()) noexcept;

// While one lives, its thread is not preempted. For user code that can run between an effect and its report.
struct Indivisible {
  Indivisible() noexcept;
  ~Indivisible();
};

#else

constexpr bool lock(void* /*address*/) noexcept { return false; }
constexpr bool unlock(void* /*address*/) noexcept { return false; }
constexpr bool park(bool& /*permit*/, std::chrono::steady_clock::time_point /*deadline*/,
                    const ThreadLocals& /*locals*/) noexcept {
  return false;
}
constexpr bool unpark(bool& /*permit*/) noexcept { return false; }
constexpr bool skips_spins() noexcept { return false; }
constexpr bool take_number(std::uint64_t& /*number*/) noexcept { return false; }
constexpr bool is_running() noexcept { return false; }
struct Indivisible {};

#endif

}  // namespace TPE_NAMESPACE::detail::platform::checker
