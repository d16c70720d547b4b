// A sequel is user code that a task's end sets off, and that is no part of that task: a capture's destructor, an
// on_done callback, or a coroutine's next part. It runs on whichever thread ends the task. These two scopes keep it
// apart from that task, and a Context (detail/compose) gives it back what `decorate` captured for it.
#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include "tpe/detail/task/run.h"

namespace TPE_NAMESPACE::detail {

// An interrupt of its own, so that cancelling one piece of work never reaches another.
class OwnInterrupt {
 public:
  enum class When { inside_a_task, always };  // elsewhere nothing is interrupted, unless it can be cancelled itself

  explicit OwnInterrupt(When when = When::inside_a_task) noexcept {
    if (Run::current() != nullptr || when == When::always) scope_.emplace(run_.emplace(Run::current(), Run::Apart()));
  }

 private:
  std::optional<Run> run_;
  std::optional<Run::Scope> scope_;
};

// A worker's claim on its pool's growth, for the length of one task. The pool adds a worker for each task that has
// none, so it must know which workers are free. This one is relieved just before its task's future is done, since
// whoever that wakes may submit at once, and must not get a second thread. It is retained again for any user code after
// that.
class Duty {
 public:
  Duty(const Duty&) = delete;
  Duty& operator=(const Duty&) = delete;

  // Does nothing if this thread is no worker, or `future` is not that of the task which its pool gave it.
  static void relieve_after(const void* future) noexcept {
    Duty* const duty = platform::thread_locals().duty;
    if (duty != nullptr && duty->future_ == future) duty->relieve();
  }

 protected:
  explicit Duty(const void* future) noexcept : future_(future) { platform::thread_locals().duty = this; }
  ~Duty() { platform::thread_locals().duty = nullptr; }

  virtual void on_retained() noexcept = 0;
  virtual void on_relieved() noexcept = 0;

  void relieve() noexcept {
    if (!std::exchange(is_relieved_, true)) on_relieved();
  }

 private:
  friend class Busy;

  const void* const future_;
  bool is_relieved_ = false;
};

// Around any user code that a worker may come to after it has been relieved. No lock may be held.
class Busy {
 public:
  Busy() noexcept {
    Duty* const duty = platform::thread_locals().duty;
    if (duty == nullptr || !std::exchange(duty->is_relieved_, false)) return;
    retained_ = duty;
    duty->on_retained();
  }

  ~Busy() {
    if (retained_ != nullptr) retained_->relieve();
  }

  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;

 private:
  Duty* retained_ = nullptr;
};

template <class T>
void destroy_as_sequel(std::optional<T>& object) noexcept {
  if (std::is_trivially_destructible_v<T> || !object) return object.reset();
  const Busy busy;
  const OwnInterrupt own_interrupt;
  object.reset();
}

}  // namespace TPE_NAMESPACE::detail
