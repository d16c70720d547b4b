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

// What a pool with the options for servers wants to know of a future.
class FutureOwner {
 public:
  virtual ~FutureOwner() = default;

  // Both come before the future is done. The first is called under its lock, so it must not call it, or user code.
  virtual void on_finished(TaskId id) noexcept = 0;
  virtual void on_cancelled_before_start(TaskId id) noexcept = 0;
};

class ErrorSink {
 public:
  virtual ~ErrorSink() = default;
  virtual void report_error(TaskId id, const std::exception_ptr& error) const noexcept = 0;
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
  virtual ~FutureCore() { report_if_uncollected(); }

  // The task that runs this future, or cancels it if destroyed unrun.
  static Task make_task(const std::shared_ptr<FutureCore>& future, Priority priority);
  static bool is_cancelled_task(const Task& task);

  // The future of a task that make_task or keep_future made, or else null.
  static const std::shared_ptr<FutureCore>* of(const Task& task) noexcept;
  static Task keep_future(std::shared_ptr<FutureCore> future, Task wrapped);

  // The owner hears that the task has finished exactly once: from the future, or through `disown`, whichever comes
  // first. A future that has been cancelled refuses an owner.
  bool set_owner(std::weak_ptr<FutureOwner> owner) TPE_EXCLUDES(mutex_);
  void disown() TPE_EXCLUDES(mutex_);

  // Where its exception goes if nobody takes it. Null: nowhere.
  void set_error_sink(std::shared_ptr<const ErrorSink> sink) noexcept { error_sink_ = std::move(sink); }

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
  struct Wrapper;

  void run();
  bool begin_run() TPE_EXCLUDES(mutex_);
  void end_run() TPE_EXCLUDES(mutex_);
  void interrupt_run() TPE_EXCLUDES(mutex_);
  void mark_done() noexcept;
  void report_if_uncollected() noexcept;
  std::shared_ptr<FutureOwner> tell_owner_it_has_finished() TPE_REQUIRES(mutex_);
  bool mark_cancelled(Phase& found, std::shared_ptr<FutureOwner>& owner) TPE_EXCLUDES(mutex_);
  void on_task_destroyed() TPE_EXCLUDES(mutex_);
  void destroy_outcome() noexcept;

  TaskId id_;
  std::shared_ptr<DoneListener> listener_;
  std::shared_ptr<const ErrorSink> error_sink_;
  std::exception_ptr failure_;  // the runner's until done

  Mutex mutex_;
  Phase phase_ TPE_GUARDED_BY(mutex_) = Phase::pending;
  std::weak_ptr<FutureOwner> owner_ TPE_GUARDED_BY(mutex_);
  Run* uninterrupted_run_ TPE_GUARDED_BY(mutex_) = nullptr;
  Atomic<bool> cancelled_{false};   // written under mutex_
  Atomic<bool> delivering_{false};  // an interrupt is on its way to the run; set under mutex_
  Atomic<bool> done_{false};
  Atomic<bool> consumed_{false};
  Signal changed_;
};

}  // namespace TPE_NAMESPACE::detail
