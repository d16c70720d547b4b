#include "tpe/detail/platform/native_platform.h"

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <memory>
#include <thread>

#include "tpe/detail/platform/native_cpu_quota.h"
#include "tpe/this_task.h"

namespace TPE_NAMESPACE::detail::platform {
namespace {

using namespace std::chrono_literals;

constexpr int yields_before_sleeping = 16;

// Sleeping at last lets a holder of lower priority run, and spares the CPU during a long purge.
template <class Predicate>
void poll_until(Predicate is_over) {
  const Uncancellable uncancellable;
  for (int attempt = 0; !is_over(); ++attempt) {
    attempt < yields_before_sleeping ? std::this_thread::yield() : std::this_thread::sleep_for(50us);
  }
}

}  // namespace

// Critical sections here last nanoseconds, so a holder that takes longer has lost its core. Yielding gives it back
// without the two system calls of a sleep and a wake-up.
void Mutex::lock_contended() {
  for (int i = 0; i < yields_before_sleeping && yield_if_cheap(); ++i) {
    if (mutex_.try_lock()) return;
  }
  mutex_.lock();
}

void BriefMutex::lock_contended() {
  poll_until([this] { return !is_locked_.load() && try_lock(); });
}

void BriefMutex::await_unlock() const {
  poll_until([this] { return !is_locked_.load(); });
}

Deadline::Deadline(Duration timeout) {
  if (timeout == forever) return;
  const Clock::time_point now = Clock::now();
  if (timeout.nanoseconds() < never - now) time_ = now + std::max(timeout, Duration()).nanoseconds();
}

void Parker::park(Deadline& deadline) {
  const Uncancellable uncancellable;
  park_cancellably(deadline);
}

void Parker::park_cancellably(Deadline& deadline) {
  if (checker::park(permit_, deadline.time_, thread_locals())) return;
  std::unique_lock lock(mutex_);
  if (!unparked_) unparked_.emplace();
  const auto has_permit = [this] { return permit_; };
  if (deadline.time_ == Deadline::never) {
    unparked_->wait(lock, has_permit);
  } else {
    unparked_->wait_until(lock, deadline.time_, has_permit);
  }
  permit_ = false;
}

void Parker::unpark() {
  if (checker::unpark(permit_)) return;
  std::unique_lock lock(mutex_);
  permit_ = true;
  if (!unparked_) return;
  lock.unlock();  // or the thread would wake only to wait for it
  unparked_->notify_one();
}

constinit thread_local ThreadLocals this_threads_locals;
constinit thread_local std::uint64_t this_threads_latest_number = 0;

// A thread reserves as many again as it has had, so a busy one soon leaves the shared counter alone.
std::uint64_t take_block_of_numbers() noexcept {
  constinit static std::atomic<std::uint64_t> numbers_handed_out = 0;
  constinit static thread_local std::uint64_t reserved_in_all = 0;
  constinit static thread_local std::uint64_t last_reserved = 0;
  if (this_threads_latest_number != last_reserved) return this_threads_latest_number;
  const std::uint64_t count = std::max(numbers_in_block, reserved_in_all);
  const std::uint64_t before_first = numbers_handed_out.fetch_add(count);
  reserved_in_all += count;
  last_reserved = before_first + count;
  return before_first;
}

// The advice lasts as long as the mapping, so it is only for a block so large that the allocator maps it by itself.
void prefer_large_pages(void* memory, std::size_t bytes) noexcept {
  constexpr std::size_t large_page = std::size_t{2} << 20;
  if (bytes < 16 * large_page || std::align(large_page, large_page, memory, bytes) == nullptr) return;
  (void)madvise(memory, bytes - (bytes % large_page), MADV_HUGEPAGE);
}

int usable_cpu_count() {
  if (checker::is_running()) return 2;
  cpu_set_t allowed;
  const bool fits_a_set = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  const int cpus = fits_a_set ? CPU_COUNT(&allowed) : static_cast<int>(std::thread::hardware_concurrency());
  return std::max(1, std::min(cpus, cpus_allowed_by_quota("/proc/self/cgroup", "/sys/fs/cgroup").value_or(cpus)));
}

#ifdef TPE_CHECK
void report(const event::Any& event) noexcept { checker::report(event, thread_locals(), this_task::is_interrupted); }
#endif

}  // namespace TPE_NAMESPACE::detail::platform
