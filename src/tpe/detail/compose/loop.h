#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <exception>
#include <memory>

#include "tpe/detail/compose/acting.h"
#include "tpe/detail/platform/clock.h"
#include "tpe/detail/platform/platform.h"
#include "tpe/thread_pool_executor.h"

namespace TPE_NAMESPACE::detail {

// parallel_for, apart from its types. The caller recruits one thread. Each of those recruits up to two more, works
// until no index is left, and then cancels its recruits and waits for them. One that has not started is done at once,
// so nobody waits for the queue. The loop lives on the caller's stack.
class Loop {
 public:
  Loop(ThreadPoolExecutor& pool, std::uint64_t count);
  virtual ~Loop() = default;

  // Rethrows the first exception.
  void run();

 protected:
  virtual void run_range(std::uint64_t begin, std::uint64_t end) = 0;

 private:
  struct Recruits {
    std::uint64_t wanted = 0;  // with those that they may recruit in turn
    std::array<std::shared_ptr<FutureCore>, 2> futures{};
  };

  void take_part(std::uint64_t helpers);
  void recruit_if_worthwhile(Recruits& recruits, std::uint64_t claimed);
  [[nodiscard]] bool will_end_soon(std::uint64_t claimed) const;
  std::shared_ptr<FutureCore> recruit(std::uint64_t helpers) noexcept;
  void work(Recruits& recruits);
  bool claim(std::uint64_t at_most, std::uint64_t& begin, std::uint64_t& end);
  void fail(std::exception_ptr failure) noexcept;

  ThreadPoolExecutor& pool_;
  const std::uint64_t count_;
  const std::uint64_t helpers_;
  const std::chrono::nanoseconds started_at_ = platform::now();
  const std::weak_ptr<ScopeCore> scope_ = Acting::scope_here();
  Atomic<bool> has_failed_{false};
  std::exception_ptr failure_;  // written by whoever sets has_failed_

  // Padded, since under g++'s AddressSanitizer the stack does not honour so large an alignment.
  [[maybe_unused]] std::array<char, platform::cache_line> before_next_{};
  Atomic<std::uint64_t> next_{0};
  [[maybe_unused]] std::array<char, platform::cache_line> after_next_{};
};

}  // namespace TPE_NAMESPACE::detail
