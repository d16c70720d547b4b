#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "tpe/detail/future/lazy_signal.h"
#include "tpe/detail/platform/platform.h"
#include "tpe/detail/task/run.h"
#include "tpe/task.h"

namespace TPE_NAMESPACE::detail {

// Hears, on the thread that made it so and with no lock held, that a future is done.
class DoneListener {
 public:
  virtual ~DoneListener() = default;
  virtual void on_done(std::shared_ptr<DoneListener> self) noexcept = 0;
};

class FutureCore;
class Round;
class ScopeCore;
struct Help;

// Settles a future that has no task of its own, such as a continuation's. It lives as long as that future.
class Driver {
 public:
  virtual ~Driver() = default;

  // Once, and again if the future is called off later. The driver still has to finish the future, when the work beneath
  // it has stopped.
  virtual void on_cancel(bool interrupt_if_running) noexcept = 0;

  // Offers the helper what the future is waiting for, now and from now on.
  virtual void accept_help(const Help& help) = 0;

  // A coroutine moves from it, and destroys it with its frame.
  virtual void keep(std::unique_ptr<Keepsake>& /*keepsake*/) noexcept {}

  // Null unless it is a continuation whose callable returns a future.
  virtual Round* as_round_of_loop() noexcept { return nullptr; }

  // From now on its code is a task of that scope too. It adds what it is waiting for to `beneath`, unless the scope has
  // been here before.
  virtual void enter(const std::weak_ptr<ScopeCore>& /*scope*/, std::vector<std::shared_ptr<FutureCore>>& /*beneath*/) {
  }
};

// What a pool with the options for servers wants to know of a future.
class FutureOwner {
 public:
  virtual ~FutureOwner() = default;

  // Both come before the future is done. The first is called under its lock, so it must not call it, or user code.
  virtual void on_finished(TaskId id) noexcept = 0;
  virtual void on_nothing_left_to_run(TaskId id) noexcept = 0;
};

class ErrorSink {
 public:
  virtual ~ErrorSink() = default;
  virtual void report_error(TaskId id, const std::exception_ptr& error) const noexcept = 0;
};

// Those of the pool whose task this thread is running, if any. Both are defined in errors.cc, which knows of pools.
std::weak_ptr<const ErrorSink> errors_of_this_thread() noexcept;
void report_or_print(const std::shared_ptr<const ErrorSink>& errors, TaskId id,
                     const std::exception_ptr& error) noexcept;

// A pool's `decorate`, and where its exceptions go.
struct Decorator {
  std::function<Task(Task)> decorate;
  std::shared_ptr<const ErrorSink> errors;
};

// What a pool's options mean for the futures that stem from it. Either may be null.
struct Heritage {
  std::shared_ptr<const ErrorSink> error_sink{};  // where an exception goes if nobody takes it
  std::weak_ptr<const Decorator> decorator{};     // it goes with its pool, as what it refers to may
};

// The life of a submitted task, apart from its types:
//
//   pending -> running -> ending -> done
//      `-------------------^
//
// Whoever moves it out of `pending` (the runner, a cancel, or the destructor of a task that never ran) owns the
// callable and marks the future done. `ending` is while the captures are destroyed, so `done` means that they are gone.
// A future with a Driver is `running` from the start.
class FutureCore {
 public:
  virtual ~FutureCore() { drop_failure(); }

  // The task that runs this future, or cancels it if destroyed unrun.
  static Task make_task(const std::shared_ptr<FutureCore>& future, Priority priority);
  void set_id(TaskId id) noexcept { id_ = id; }
  static bool has_nothing_to_run(const Task& task);  // its future was cancelled, or its waiter has run it
  static bool was_run_by_waiter(const Task& task);

  // The future of a task that make_task or keep_future made, or else null.
  static const std::shared_ptr<FutureCore>* of(const Task& task) noexcept;
  static Task keep_future(std::shared_ptr<FutureCore> future, Task wrapped);

  // The owner hears that the task has finished exactly once: from the future, or through `disown`, whichever comes
  // first. A future that has been cancelled refuses an owner.
  bool set_owner(std::weak_ptr<FutureOwner> owner) TPE_EXCLUDES(mutex_);
  void disown() TPE_EXCLUDES(mutex_);

  // It takes the parts that it lacks. A waiter may be running it, or awaiting it, meanwhile.
  void inherit(const Heritage& heritage) noexcept TPE_EXCLUDES(mutex_);
  [[nodiscard]] Heritage heritage() noexcept TPE_EXCLUDES(mutex_);

  // There is one listener at a time. If the future is done already, the first calls it and the second returns false.
  void listen(std::shared_ptr<DoneListener> listener) noexcept;
  bool try_listen(std::shared_ptr<DoneListener>& listener) noexcept;
  void stop_listening() noexcept;

  [[nodiscard]] TaskId id() const noexcept { return id_; }
  [[nodiscard]] bool is_done() const { return progress_.load() == Progress::done; }
  [[nodiscard]] bool is_listened_to() const { return progress_.load() == Progress::listened_to; }
  [[nodiscard]] bool is_cancelled() const { return cancelled_.load(); }
  [[nodiscard]] bool is_consumed() const { return consumed_.load(); }

  bool cancel(bool interrupt_if_running) TPE_EXCLUDES(mutex_);

  // Like cancel(true), but also interrupts a running task that was cancelled earlier without an interrupt.
  void abandon() TPE_EXCLUDES(mutex_);

  // How a scope, `collect` or a time limit gives up work. Like `abandon`, all the way down. But the user has not asked
  // for it, so a failure that nobody reads is still reported: to its own pool, or else to `errors`.
  void call_off(const std::weak_ptr<const ErrorSink>& errors) noexcept TPE_EXCLUDES(mutex_);

  // For a driver whose future is cancelled.
  void pass_cancel_to(FutureCore& beneath, bool interrupt_if_running) noexcept TPE_EXCLUDES(mutex_);

  // Like a cancel that comes too late for a running task, and leaves the queue alone.
  void cancel_if_unstarted() TPE_EXCLUDES(mutex_);

  // Runs its task on the caller. What is left in the queue does nothing.
  TPE_HOT void run_if_unstarted() TPE_EXCLUDES(mutex_);
  void keep_from_waiters() noexcept { may_run_on_waiter_ = false; }  // before anyone else has it

  bool await(Deadline& deadline, OnInterrupt on_interrupt);
  LazySignal& changed() noexcept { return changed_; }

  // ---- For a future with no task ----

  // Before anyone else has it.
  void set_driver(Driver& driver) noexcept;
  [[nodiscard]] Driver* driver() const noexcept { return driver_; }

  // Each returns false if it has been cancelled. After the second, it no longer can be.
  bool begin_run(Run* run) TPE_EXCLUDES(mutex_);
  bool refuse_cancels() TPE_EXCLUDES(mutex_);

  // Between these two, a cancel with an interrupt interrupts `run`.
  void attach(Run& run) noexcept TPE_EXCLUDES(mutex_);
  void detach(Run& run) noexcept TPE_EXCLUDES(mutex_);

  // For a driver that is finished with them before the future is done, or after.
  void destroy_captures() noexcept { destroy_callable(); }

  // One of these makes a running future done. The caller must hold a reference to it.
  void finish(std::exception_ptr failure = nullptr) noexcept;
  void finish_as_cancelled() noexcept;
  void finish_and_keep_captures() noexcept;

  // ---- For an override of mark_done ----

  // Wakes those that wait, and returns the listener, if any. `tell` takes null.
  [[nodiscard]] std::shared_ptr<DoneListener> become_done() noexcept;
  static void tell(std::shared_ptr<DoneListener> listener) noexcept;

  // It has ended as cancelled, though nobody cancelled it: its task, or its promise, was destroyed.
  [[nodiscard]] bool was_dropped() const { return is_cancelled() && !was_cancel_asked_; }

  // Somebody else answers for its failure, so that is not reported if the future is destroyed unread.
  void excuse_failure() noexcept { is_failure_excused_ = true; }

  // Reports a failure that is unread, and destroys a result.
  void drop_outcome() noexcept;

  // ---- Once it is done ----

  [[nodiscard]] bool has_result() const { return !is_cancelled() && !failure_; }
  std::exception_ptr take_failure() noexcept { return std::exchange(failure_, nullptr); }
  [[nodiscard]] const std::exception_ptr& failure() const noexcept { return failure_; }

  // Takes the failure, and tells the future that is to end with it where to report it.
  std::exception_ptr pass_failure_to(FutureCore& above) noexcept TPE_EXCLUDES(mutex_);
  void share_sinks_with(FutureCore& above) noexcept TPE_EXCLUDES(mutex_);
  [[nodiscard]] std::weak_ptr<const ErrorSink> home() noexcept TPE_EXCLUDES(mutex_);

  // If it is done and unclaimed, destroys the outcome here and now. The worker may yet hold the last reference, and an
  // outcome that refers to its owner's locals must not be left for that.
  void discard_outcome() noexcept;

 protected:
  // Once done: claims the outcome, and throws it unless it is a result.
  void consume();

  virtual void call_and_keep_result() {}
  virtual void destroy_callable() noexcept {}
  virtual void destroy_result() noexcept = 0;
  virtual void mark_done() noexcept { tell(become_done()); }
  virtual void on_dropped_early() noexcept {}  // nobody will claim the outcome, and it is not done yet

 private:
  enum class Phase : std::uint8_t { pending, running, ending };
  enum class Progress : std::uint8_t { undone, listened_to, done };
  class Runner;
  struct Wrapper;
  friend class Wrapping;

  void run();
  bool count_if_run_by_waiter();
  bool take_from_its_pool(Run& run) TPE_EXCLUDES(mutex_);
  void end_run() TPE_EXCLUDES(mutex_);
  void interrupt_run() TPE_EXCLUDES(mutex_);
  void await_delivery() noexcept;
  void clean_up() noexcept;
  void mark_task_done() noexcept;
  void drop_failure() noexcept TPE_EXCLUDES(mutex_);
  [[nodiscard]] bool is_called_off() noexcept TPE_EXCLUDES(mutex_);
  std::shared_ptr<FutureOwner> tell_owner_it_has_finished() TPE_REQUIRES(mutex_);
  bool mark_cancelled(Phase& found, std::shared_ptr<FutureOwner>& owner) TPE_EXCLUDES(mutex_);
  void destroy_outcome() noexcept;

  TaskId id_;
  Driver* driver_ = nullptr;
  std::shared_ptr<DoneListener> listener_;  // belongs to whoever moves progress_ on from `listened_to`
  std::exception_ptr failure_;              // the runner's until done

  Heritage heritage_ TPE_GUARDED_BY(mutex_);
  std::weak_ptr<FutureOwner> owner_ TPE_GUARDED_BY(mutex_);
  std::weak_ptr<const ErrorSink> home_ TPE_GUARDED_BY(mutex_);  // of the pool where it failed, or that called it off
  Run* uninterrupted_run_ TPE_GUARDED_BY(mutex_) = nullptr;
  [[no_unique_address]] LazySignal changed_;  // so that the flags share its last word
  BriefMutex mutex_;
  Phase phase_ TPE_GUARDED_BY(mutex_) = Phase::pending;
  bool is_called_off_ TPE_GUARDED_BY(mutex_) = false;
  bool was_cancel_asked_ = false;  // set under mutex_, before the phase is `ending`
  bool is_failure_excused_ = false;
  bool may_run_on_waiter_ = true;
  Atomic<bool> cancelled_{false};
  Atomic<bool> delivering_{false};  // an interrupt is on its way to the run; set under mutex_
  Atomic<bool> is_run_by_waiter_{false};
  Atomic<Progress> progress_{Progress::undone};
  Atomic<bool> consumed_{false};
};

}  // namespace TPE_NAMESPACE::detail
