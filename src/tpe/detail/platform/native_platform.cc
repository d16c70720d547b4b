#include "tpe/detail/platform/native_platform.h"

#include <sched.h>

#include <algorithm>
#include <memory>
#include <system_error>

namespace tpe::detail::platform {
namespace {

using namespace std::chrono_literals;

constexpr int yields_before_sleeping = 16;

struct ThreadStart {
  std::function<void()> body;
  std::string name;
};

void* run_thread(void* argument) {
  const std::unique_ptr<ThreadStart> start(static_cast<ThreadStart*>(argument));
  pthread_setname_np(pthread_self(), start->name.c_str());
  start->body();
  return nullptr;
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

// Sleeping at last lets a holder of lower priority run, and spares the CPU during a long purge.
void BriefMutex::lock_contended() {
  for (int attempt = 0; is_locked_.load() || !try_lock(); ++attempt) {
    attempt < yields_before_sleeping ? std::this_thread::yield() : std::this_thread::sleep_for(50us);
  }
}

Deadline::Deadline(Duration timeout) {
  if (timeout == forever) return;
  const Clock::time_point now = Clock::now();
  if (timeout.nanoseconds() < never - now) time_ = now + std::max(timeout, Duration()).nanoseconds();
}

void Parker::park(Deadline& deadline) {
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
  std::unique_lock lock(mutex_);
  permit_ = true;
  if (!unparked_) return;
  lock.unlock();  // or the thread would wake only to wait for it
  unparked_->notify_one();
}

Thread::~Thread() {
  if (standard_.joinable()) standard_.detach();
  if (has_posix_) pthread_detach(posix_);
}

Thread Thread::start(std::function<void()> body, std::string name, std::size_t stack_size) {
  auto start = std::make_unique<ThreadStart>(ThreadStart{std::move(body), std::move(name)});
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  int error = stack_size == 0 ? 0 : pthread_attr_setstacksize(&attributes, stack_size);
  pthread_t handle{};
  if (error == 0) error = pthread_create(&handle, &attributes, run_thread, start.get());
  pthread_attr_destroy(&attributes);
  if (error != 0) {
    const std::string stack = stack_size == 0 ? "" : " with stack_size " + std::to_string(stack_size);
    throw std::system_error(error, std::generic_category(), "cannot start thread " + start->name + stack);
  }
  [[maybe_unused]] const ThreadStart* const owned_by_the_thread = start.release();
  Thread thread;
  thread.posix_ = handle;
  thread.has_posix_ = true;
  return thread;
}

void Thread::join() {
  if (standard_.joinable()) standard_.join();
  if (std::exchange(has_posix_, false)) pthread_join(posix_, nullptr);
}

constinit thread_local ThreadLocals this_threads_locals;

// Each thread takes numbers in blocks, so that producers do not fight over one counter.
std::uint64_t unique_number() noexcept {
  constexpr std::uint64_t block_size = 1024;
  constinit static std::atomic<std::uint64_t> numbers_handed_out = 0;
  constinit thread_local std::uint64_t latest = 0;
  if (latest % block_size == 0) latest = numbers_handed_out.fetch_add(block_size);
  return ++latest;
}

int usable_cpu_count() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));  // more CPUs than a cpu_set_t holds
}

}  // namespace tpe::detail::platform
