// The real platform: the standard library and pthreads. Include platform.h instead of this.
#pragma once

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "tpe/detail/annotations.h"
#include "tpe/detail/event.h"
#include "tpe/detail/thread_locals.h"
#include "tpe/duration.h"

namespace tpe::detail::platform {

// Members that different threads write are kept this far apart. Two lines, because CPUs prefetch lines in pairs.
inline constexpr std::size_t cache_line = 128;

// Tasks in each block of the FIFO queue: with the link, just under a page.
inline constexpr std::size_t segment_slots = 63;

// Used with the default order only: sequential consistency is what the simulator and the spec explore.
template <class T>
using Atomic = std::atomic<T>;

class TPE_CAPABILITY Mutex {
 public:
  void lock() TPE_ACQUIRE() {
    if (!mutex_.try_lock()) lock_contended();
  }
  void unlock() TPE_RELEASE() { mutex_.unlock(); }

 private:
  void lock_contended();

  std::mutex mutex_;
};

class Deadline {
 public:
  explicit Deadline(Duration timeout);
  [[nodiscard]] bool has_passed() const { return time_ != never && Clock::now() >= time_; }

 private:
  friend class Parker;
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::time_point never = Clock::time_point::max();

  Clock::time_point time_ = never;
};

// Where one thread sleeps. An unpark that comes first is remembered, and park may return for no reason.
class Parker {
 public:
  void park(Deadline& deadline);
  void unpark();

 private:
  std::mutex mutex_;
  std::condition_variable unparked_;
  bool permit_ = false;
};

// Gives another thread a moment to make `ready` true, which is far cheaper for both than a sleep and a wake-up. It
// promises nothing, so callers look again afterwards.
template <class Predicate>
void spin_briefly(Predicate ready) {
  const Deadline deadline(std::chrono::microseconds(30));
  while (!ready() && !deadline.has_passed()) std::this_thread::yield();
}

// Detaches if it is destroyed unjoined, which happens when a pool is destroyed by one of its own threads.
class Thread {
 public:
  Thread() = default;
  explicit Thread(std::thread thread) noexcept : standard_(std::move(thread)) {}
  Thread(Thread&& other) noexcept { swap(other); }
  Thread& operator=(Thread&& other) noexcept {
    Thread(std::move(other)).swap(*this);
    return *this;
  }
  ~Thread();

  // Throws std::system_error if the system refuses.
  static Thread start(std::function<void()> body, std::string name, std::size_t stack_size);

  [[nodiscard]] bool joinable() const noexcept { return standard_.joinable() || posix_.has_value(); }
  void join();

 private:
  void swap(Thread& other) noexcept {
    standard_.swap(other.standard_);
    posix_.swap(other.posix_);
  }

  std::thread standard_;
  std::optional<pthread_t> posix_;  // std::thread cannot choose its stack size
};

ThreadLocals& thread_locals() noexcept;

// Never 0, and never the same twice in one process.
std::uint64_t unique_number() noexcept;

int usable_cpu_count();

inline void report(const Event& /*event*/) noexcept {}

}  // namespace tpe::detail::platform
