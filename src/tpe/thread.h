#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <thread>
#include <utility>

#include "tpe/detail/platform/platform.h"

namespace TPE_NAMESPACE {

namespace detail {
class WorkerThreads;
}

// What a thread factory returns. The pool joins it.
class Thread {
 public:
  Thread() = default;
  Thread(std::thread thread) noexcept : thread_(std::move(thread)) {}  // NOLINT(google-explicit-constructor)
  explicit Thread(detail::platform::Thread thread) noexcept : thread_(std::move(thread)) {}

  [[nodiscard]] bool joinable() const noexcept { return thread_.joinable(); }

  // Does nothing if the handle is empty.
  void join() { thread_.join(); }

 private:
  friend class detail::WorkerThreads;
  detail::platform::Thread thread_;
};

// Starts a new thread that calls `body` once. On failure it throws or returns an empty Thread. It may be called from
// several threads at once.
using ThreadFactory = std::function<Thread(std::function<void()> body)>;

struct ThreadOptions {
  std::string name_prefix = "tpe";
  std::size_t stack_size = 0;  // 0: the system's default
};

// Names its threads "<prefix>-1", "<prefix>-2" and so on, shortening the prefix to fit the system's 15 bytes. They get
// the CPU affinity, the scheduling policy and the floating-point environment that the pool's creator had. A stack size
// below the system's least throws std::invalid_argument.
ThreadFactory default_thread_factory(ThreadOptions options = {});

}  // namespace TPE_NAMESPACE
