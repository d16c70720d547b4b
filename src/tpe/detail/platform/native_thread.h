// Real threads: starting, joining and cancelling them. Include platform.h instead of this.
#pragma once

#include <pthread.h>
#include <sched.h>

#include <cfenv>
#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "tpe/duration.h"

namespace TPE_NAMESPACE::detail::platform {

class Deadline;

// How long a start that found no room for a stack waits for a leaving thread to give one up.
inline constexpr Duration patience_with_exits = std::chrono::seconds(1);

// What a new thread would otherwise inherit from whichever thread happened to start it.
class ThreadAttributes {
 public:
  // Those of the calling thread.
  ThreadAttributes() noexcept;

  // While one of these lives, Thread::start on this thread passes the attributes on.
  class Scope {
   public:
    explicit Scope(const ThreadAttributes& attributes) noexcept;
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    const ThreadAttributes* outer_;
  };

  void apply_to_this_thread() const noexcept;

 private:
  cpu_set_t cpus_{};  // empty if there are more than it holds
  int policy_ = SCHED_OTHER;
  sched_param priority_{};
  std::fenv_t floating_point_{};
};

// Detaches if it is destroyed unjoined, which happens when a pool is destroyed by one of its own threads.
class Thread {
 public:
  Thread() = default;
  explicit Thread(std::thread thread) noexcept;
  Thread(Thread&& other) noexcept { swap(other); }
  Thread& operator=(Thread&& other) noexcept {
    Thread(std::move(other)).swap(*this);
    return *this;
  }
  ~Thread();

  // Throws std::system_error if the system refuses.
  static Thread start(std::function<void()> body, std::string name, std::size_t stack_size);
  static std::size_t least_stack_size();

  [[nodiscard]] bool joinable() const noexcept { return is_joinable_; }
  [[nodiscard]] bool is_this_thread() const noexcept {
    return is_joinable_ && pthread_equal(handle_, pthread_self()) != 0;
  }
  void join();

  // These need a joinable thread, and return whether they joined it.
  bool join_if_ended();
  bool join_by(Deadline& deadline);

 private:
  void swap(Thread& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(is_joinable_, other.is_joinable_);
  }

  pthread_t handle_{};        // std::thread can neither choose its stack size nor try to join
  bool is_joinable_ = false;  // swapping an optional draws a false warning from g++ 12 under ASan
};

// Puts off a pthread_cancel of this thread, for code that must not be unwound.
class Uncancellable {
 public:
  Uncancellable() noexcept { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  ~Uncancellable() { pthread_setcancelstate(before_, nullptr); }
  Uncancellable(const Uncancellable&) = delete;
  Uncancellable& operator=(const Uncancellable&) = delete;

 private:
  int before_ = PTHREAD_CANCEL_ENABLE;
};

// Linux lets a sleep overrun by 50 us, to save wake-ups. This thread would rather be on time.
void wake_this_thread_punctually() noexcept;

inline void exit_if_cancelled() { pthread_testcancel(); }

}  // namespace TPE_NAMESPACE::detail::platform
