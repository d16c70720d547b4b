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

#include "tpe/detail/platform/annotations.h"
#include "tpe/detail/platform/event.h"
#include "tpe/detail/platform/native_spin.h"
#include "tpe/detail/platform/thread_locals.h"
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

// A mutex for what is taken once a task and held for nanoseconds. Its waiters poll, so nobody has to wake them, and
// unlocking is a plain store instead of a second atomic exchange. Acquire and release are all that any mutex promises.
class TPE_CAPABILITY BriefMutex {
 public:
  void lock() TPE_ACQUIRE() {
    if (!try_lock()) lock_contended();
  }
  void unlock() TPE_RELEASE() { is_locked_.store(false, std::memory_order_release); }

 private:
  bool try_lock() { return !is_locked_.exchange(true, std::memory_order_acquire); }
  void lock_contended();

  std::atomic<bool> is_locked_{false};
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
  std::optional<std::condition_variable> unparked_;  // made at the first park, which most tasks never come to
  bool permit_ = false;
};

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

  [[nodiscard]] bool joinable() const noexcept { return standard_.joinable() || has_posix_; }
  void join();

 private:
  void swap(Thread& other) noexcept {
    standard_.swap(other.standard_);
    std::swap(posix_, other.posix_);
    std::swap(has_posix_, other.has_posix_);
  }

  std::thread standard_;
  pthread_t posix_{};       // std::thread cannot choose its stack size
  bool has_posix_ = false;  // swapping an optional draws a false warning from g++ 12 under ASan
};

extern constinit thread_local ThreadLocals this_threads_locals;
inline ThreadLocals& thread_locals() noexcept { return this_threads_locals; }

// Never 0, and never the same twice in one process.
std::uint64_t unique_number() noexcept;

int usable_cpu_count();

inline void report(const Event& /*event*/) noexcept {}

}  // namespace tpe::detail::platform
