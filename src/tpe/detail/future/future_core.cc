#include "tpe/detail/future/future_core.h"

#include <stdexcept>

#include "tpe/detail/task/errors.h"
#include "tpe/detail/task/finally.h"
#include "tpe/errors.h"

namespace TPE_NAMESPACE::detail {

// The callable inside a submitted task.
class FutureCore::Runner {
 public:
  explicit Runner(std::shared_ptr<FutureCore> future) noexcept : future_(std::move(future)) {}
  Runner(Runner&&) noexcept = default;

  ~Runner() {
    if (future_) future_->cancel(false);
  }

  void operator()() { std::exchange(future_, nullptr)->run(); }
  [[nodiscard]] bool is_cancelled() const { return future_->is_cancelled(); }

 private:
  std::shared_ptr<FutureCore> future_;
};

Task FutureCore::make_task(const std::shared_ptr<FutureCore>& future, Priority priority) {
  Task task(Runner(future), priority);
  future->id_ = task.id();
  return task;
}

bool FutureCore::is_cancelled_task(const Task& task) {
  const auto* runner = TaskAccess::closure(task).target<Runner>();
  return runner != nullptr && runner->is_cancelled();
}

// A task that ends its thread has no outcome, and counts as cancelled.
void FutureCore::run() {
  if (!begin_run()) return;
  bool has_outcome = false;
  const Finally finish([&] {
    if (!has_outcome) cancel(false);
    end_run();
    if (is_cancelled()) destroy_outcome();  // nobody will claim it
    mark_done();
  });
  try {
    call_and_keep_result();
  } catch (...) {
    failure_ = current_error();
  }
  has_outcome = true;
  platform::exit_if_cancelled();  // before the captures' destructors can meet it
}

bool FutureCore::begin_run() {
  const Lock lock(mutex_);
  if (phase_ != Phase::pending) return false;
  phase_ = Phase::running;
  uninterrupted_run_ = Run::current();
  return true;
}

void FutureCore::end_run() {
  {
    const Lock lock(mutex_);
    phase_ = Phase::ending;
    uninterrupted_run_ = nullptr;
  }
  // An interrupt that arrived after we left would hit this thread's next task.
  changed_.await([this] { return !delivering_.load(); });
}

bool FutureCore::cancel(bool interrupt_if_running) {
  bool was_pending = false;
  {
    const Lock lock(mutex_);
    if (phase_ == Phase::ending || cancelled_.exchange(true)) return false;
    was_pending = phase_ == Phase::pending;
    if (was_pending) phase_ = Phase::ending;
  }
  if (was_pending) {
    mark_done();
  } else if (interrupt_if_running) {
    interrupt_run();
  }
  return true;
}

void FutureCore::abandon() {
  if (!cancel(true)) interrupt_run();
}

// Does nothing if the run has ended or has had its interrupt.
void FutureCore::interrupt_run() {
  Run* run = nullptr;
  {
    const Lock lock(mutex_);
    run = std::exchange(uninterrupted_run_, nullptr);
    if (run == nullptr) return;
    delivering_.store(true);
  }
  run->interrupt();  // runs the task's stop callbacks, so not under the lock
  delivering_.store(false);
  changed_.notify_all();
}

void FutureCore::mark_done() noexcept {
  destroy_callable();
  const std::shared_ptr<DoneListener> listener = std::move(listener_);
  done_.store(true);
  changed_.notify_all();
  if (listener) listener->on_done();
}

bool FutureCore::await(Deadline& deadline, OnInterrupt on_interrupt) {
  const auto done = [this] { return is_done(); };
  platform::spin_briefly([&] { return done() || deadline.has_passed(); });
  return changed_.await(done, deadline, on_interrupt);
}

void FutureCore::discard_outcome() noexcept {
  if (!is_consumed() && is_done()) destroy_outcome();
}

void FutureCore::destroy_outcome() noexcept {
  failure_ = nullptr;
  destroy_result();
}

void FutureCore::consume() {
  if (consumed_.exchange(true)) throw std::logic_error("tpe: the future's result has already been taken");
  if (is_cancelled()) throw Cancelled();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace TPE_NAMESPACE::detail
