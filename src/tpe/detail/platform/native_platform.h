// The real platform: the standard library and pthreads. Include platform.h instead of this.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>

#include "tpe/detail/platform/annotations.h"
#include "tpe/detail/platform/native_checker.h"
#include "tpe/detail/platform/native_spin.h"
#include "tpe/detail/platform/native_thread.h"
#include "tpe/detail/platform/thread_locals.h"
#include "tpe/duration.h"

namespace TPE_NAMESPACE::detail::platform {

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
    if (!checker::lock(this) && !mutex_.try_lock()) lock_contended();
  }
  void unlock() TPE_RELEASE() {
    if (!checker::unlock(this)) mutex_.unlock();
  }

 private:
  TPE_OUT_OF_LINE void lock_contended();

  std::mutex mutex_;
};

// A mutex for what is taken once a task and held for nanoseconds. Its waiters poll, so nobody has to wake them, and
// unlocking is a plain store instead of a second atomic exchange.
class TPE_CAPABILITY BriefMutex {
 public:
  void lock() TPE_ACQUIRE() {
    if (!checker::lock(this) && !try_lock()) lock_contended();
  }
  void unlock() TPE_RELEASE() {
    if (!checker::unlock(this)) is_locked_.store(false, std::memory_order_release);
  }

 private:
  friend class GuardedCounter;

  bool try_lock() { return !is_locked_.exchange(true, std::memory_order_seq_cst); }
  TPE_OUT_OF_LINE void lock_contended();
  TPE_OUT_OF_LINE void await_unlock() const;

  std::atomic<bool> is_locked_{false};
};

// A counter that is written under a lock and read without it. It acts as an Atomic does, and a write is a plain store:
// taking the lock was the fence. A reader that comes after that fence finds the lock held, and waits for the write.
class GuardedCounter {
 public:
  void add(std::uint64_t amount, [[maybe_unused]] const BriefMutex& guard) TPE_REQUIRES(guard) {
    if (checker::skips_spins()) return void(value_.fetch_add(amount));  // it has taken the lock over, and its fence
    value_.store(peek() + amount, std::memory_order_release);
  }

  [[nodiscard]] std::uint64_t load(const BriefMutex& guard) const TPE_EXCLUDES(guard) {
    if (!checker::skips_spins() && guard.is_locked_.load(std::memory_order_seq_cst)) guard.await_unlock();
    return peek();
  }

  // Exact for the lock's holder. Anyone else may miss the latest writes of other threads.
  [[nodiscard]] std::uint64_t peek() const { return value_.load(); }

 private:
  std::atomic<std::uint64_t> value_{0};
};

class Deadline {
 public:
  explicit Deadline(Duration timeout);
  explicit Deadline(std::chrono::steady_clock::time_point time) : time_(time) {}
  [[nodiscard]] bool has_passed() const { return time_ != never && Clock::now() >= time_; }

 private:
  friend class Parker;
  friend class Thread;
  using Clock = std::chrono::steady_clock;
  static constexpr Clock::time_point never = Clock::time_point::max();

  Clock::time_point time_ = never;
};

// Where one thread sleeps. An unpark that comes first is remembered, and park may return for no reason.
class Parker {
 public:
  void park(Deadline& deadline);
  void park_cancellably(Deadline& deadline);  // pthread_cancel ends this one by unwinding
  void unpark();

 private:
  std::mutex mutex_;
  std::optional<std::condition_variable> unparked_;  // made at the first park, which most tasks never come to
  bool permit_ = false;
};

extern constinit thread_local ThreadLocals this_threads_locals;
inline ThreadLocals& thread_locals() noexcept { return this_threads_locals; }

// Each thread takes numbers in blocks, so that producers do not fight over one counter.
inline constexpr std::uint64_t numbers_in_block = 1024;
extern constinit thread_local std::uint64_t this_threads_latest_number;
std::uint64_t take_block_of_numbers() noexcept;

// Never 0, and never the same twice in one process.
inline std::uint64_t unique_number() noexcept {
  if (std::uint64_t number = 0; checker::take_number(number)) return number;
  std::uint64_t latest = this_threads_latest_number;
  if (latest % numbers_in_block == 0) latest = take_block_of_numbers();
  return this_threads_latest_number = latest + 1;
}

// A hint, for memory that is about to be filled.
void prefer_large_pages(void* memory, std::size_t bytes) noexcept;

// The CPUs of this thread's affinity mask, or fewer if a control group's quota allows no more.
int usable_cpu_count();

#ifdef TPE_CHECK
void report(const event::Any& event) noexcept;
#else
template <class Event>
void report(const Event& /*event*/) noexcept {}
#endif

}  // namespace TPE_NAMESPACE::detail::platform
