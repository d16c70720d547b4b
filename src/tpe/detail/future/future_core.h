#pragma once

#include <exception>
#include <memory>
#include <utility>

#include "tpe/detail/platform/platform.h"
#include "tpe/detail/sync/signal.h"
#include "tpe/detail/task/run.h"
#include "tpe/task.h"

namespace TPE_NAMESPACE::detail {

// Hears, on the thread that made it so and with no lock held, that a future is done.
class DoneListener {
 public:
  virtual ~DoneListener() = default;
  virtual void on_done() noexcept = 0;
};

// The life of a submitted task, apart from its types:
//
//   pending -> running -> ending -> done
//      `-------------------^
//
// Whoever moves it out of `pending` (the runner, a cancel, or the destructor of a task that never ran) owns the
// callable and marks the future done. `ending` is while the captures are destroyed, so `done` means that they are gone.
class FutureCore {
 public:
  virtual ~FutureCore() = default;

  // The task that runs this future, or cancels it if destroyed unrun.
  static Task make_task(const std::shared_ptr<FutureCore>& future, Priority priority);
  static bool is_cancelled_task(const Task& task);

  // Before the task is submitted.
  void set_listener(std::shared_ptr<DoneListener> listener) noexcept { listener_ = std::move(listener); }

  [[nodiscard]] TaskId id() const noexcept { return id_; }
  [[nodiscard]] bool is_done() const { return done_.load(); }
  [[nodiscard]] bool is_cancelled() const { return cancelled_.load(); }
  [[nodiscard]] bool is_consumed() const { return consumed_.load(); }

  bool cancel(bool interrupt_if_running) TPE_EXCLUDES(mutex_);

  // Like cancel(true), but also interrupts a running task that was cancelled earlier without an interrupt.
  void abandon() TPE_EXCLUDES(mutex_);

  bool await(Deadline& deadline, OnInterrupt on_interrupt);

  // If it is done and unclaimed, destroys the outcome here and now. The worker may yet hold the last reference, and an
  // outcome that refers to its owner's locals must not be left for that.
  void discard_outcome() noexcept;

 protected:
  // Once done: claims the outcome, and throws it unless it is a result.
  void consume();

  virtual void call_and_keep_result() = 0;
  virtual void destroy_callable() noexcept = 0;
  virtual void destroy_result() noexcept = 0;

 private:
  enum class Phase { pending, running, ending };
  class Runner;

  void run();
  bool begin_run() TPE_EXCLUDES(mutex_);
  void end_run() TPE_EXCLUDES(mutex_);
  void interrupt_run() TPE_EXCLUDES(mutex_);
  void mark_done() noexcept;
  void destroy_outcome() noexcept;

  TaskId id_;
  std::shared_ptr<DoneListener> listener_;
  std::exception_ptr failure_;  // the runner's until done

  Mutex mutex_;
  Phase phase_ TPE_GUARDED_BY(mutex_) = Phase::pending;
  Run* uninterrupted_run_ TPE_GUARDED_BY(mutex_) = nullptr;
  Atomic<bool> cancelled_{false};   // written under mutex_
  Atomic<bool> delivering_{false};  // an interrupt is on its way to the run; set under mutex_
  Atomic<bool> done_{false};
  Atomic<bool> consumed_{false};
  Signal changed_;
};

}  // namespace TPE_NAMESPACE::detail
