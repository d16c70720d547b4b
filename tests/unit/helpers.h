// For tests on real threads. None of them sleeps: they wait on latches, or for the other threads to fall asleep.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <sstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tests/support/cppunit.h"
#include "tests/support/process_state.h"
#include "tpe/detail/task/errors.h"
#include "tpe/tpe.h"

namespace tpe::testing {

using namespace std::chrono_literals;  // NOLINT(google-global-names-in-headers)

inline void nothing() {}
inline void fail() { throw std::runtime_error("failed"); }
inline void settle() { await_other_threads_asleep(); }

// For what only a real time-out brings about.
template <class Condition>
void eventually(Condition holds) {
  while (!holds()) std::this_thread::yield();
}

// Copies share one latch. Waiting on it ignores interrupts.
class Latch {
 public:
  void open() const {
    const std::lock_guard lock(state_->mutex);
    state_->is_open = true;
    state_->opened.notify_all();
  }

  void wait() const {
    std::unique_lock lock(state_->mutex);
    state_->opened.wait(lock, [this] { return state_->is_open; });
  }

 private:
  struct State {
    std::mutex mutex;
    std::condition_variable opened;
    bool is_open = false;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

// Keeps one worker busy until it is released or destroyed, so that a failed check does not hang the pool's destructor.
class Occupy {
 public:
  explicit Occupy(ThreadPoolExecutor& pool) {
    const Latch started;
    pool.execute([started, released = released_] {
      started.open();
      released.wait();
    });
    started.wait();
  }
  ~Occupy() { release(); }
  void release() const { released_.open(); }

 private:
  Latch released_;
};

// Words from several threads, in order.
class Log {
 public:
  void add(const std::string& word) {
    const std::lock_guard lock(mutex_);
    text_ += (text_.empty() ? "" : " ") + word;
  }

  std::string text() const {
    const std::lock_guard lock(mutex_);
    return text_;
  }

  auto task(std::string word) {
    return [this, word = std::move(word)] { add(word); };
  }

  auto on_error() {
    return [this](TaskId /*id*/, const std::exception_ptr& error) { add(detail::what(error)); };
  }

 private:
  mutable std::mutex mutex_;
  std::string text_;
};

// A capture whose destructor runs `action`.
inline std::shared_ptr<void> on_destruction(std::function<void()> action) {
  return {nullptr, [action = std::move(action)](void* /*nothing*/) { action(); }};
}

inline Options one_worker(Queue queue = unbounded_queue(), RejectionPolicy policy = abort_policy()) {
  return {.core_pool_size = 1, .queue = std::move(queue), .rejection_policy = std::move(policy)};
}

inline Thread no_thread(const std::function<void()>& /*body*/) { throw std::runtime_error("out of threads"); }

template <class Action>
RejectReason reason_for_rejecting(Action action) {
  try {
    action();
  } catch (const RejectedExecution& rejected) {
    return rejected.reason();
  }
  throw std::logic_error("expected RejectedExecution");
}

template <class Action>
bool is_interrupted_in(Action action) {
  try {
    action();
  } catch (const Interrupted&) {
    return true;
  }
  return false;
}

template <class T>
std::string printed(const T& value) {
  return (std::ostringstream() << value).str();
}

}  // namespace tpe::testing
