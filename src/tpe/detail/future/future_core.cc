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
    if (future_) future_->on_task_destroyed();
  }

  void operator()() { std::exchange(future_, nullptr)->run(); }
  [[nodiscard]] const std::shared_ptr<FutureCore>& future() const { return future_; }

 private:
  std::shared_ptr<FutureCore> future_;
};

// The callable of a task that calls a submitted one somewhere inside.
struct FutureCore::Wrapper {
  std::shared_ptr<FutureCore> future;
  std::unique_ptr<Task> wrapped;

  void operator()() const { TaskAccess::closure(*wrapped).consume(); }
};

Task FutureCore::make_task(const std::shared_ptr<FutureCore>& future, Priority priority) {
  Task task(Runner(future), priority);
  future->id_ = task.id();
  return task;
}

bool FutureCore::is_cancelled_task(const Task& task) {
  const auto* future = of(task);
  return future != nullptr && (*future)->is_cancelled();
}

Task FutureCore::keep_future(std::shared_ptr<FutureCore> future, Task wrapped) {
  return Wrapper{std::move(future), std::make_unique<Task>(std::move(wrapped))};
}

const std::shared_ptr<FutureCore>* FutureCore::of(const Task& task) noexcept {
  if (const auto* runner = TaskAccess::closure(task).target<Runner>()) return &runner->future();
  const auto* wrapper = TaskAccess::closure(task).target<Wrapper>();
  return wrapper == nullptr ? nullptr : &wrapper->future;
}

bool FutureCore::set_owner(std::weak_ptr<FutureOwner> owner) {
  const Lock lock(mutex_);
  if (phase_ != Phase::pending) return false;
  owner_ = std::move(owner);
  return true;
}

void FutureCore::disown() {
  std::shared_ptr<FutureOwner> owner;  // it may be the last reference, so it outlives the lock
  const Lock lock(mutex_);
  owner = tell_owner_it_has_finished();
}

// Under the lock, so that whoever finds the owner gone knows that it has been told.
std::shared_ptr<FutureOwner> FutureCore::tell_owner_it_has_finished() {
  std::shared_ptr<FutureOwner> owner = std::exchange(owner_, {}).lock();
  if (owner) owner->on_finished(id_);
  return owner;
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
    if (!is_cancelled()) Run::current()->note_failure_of(TaskAccess::number(id_));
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
  std::shared_ptr<FutureOwner> owner;
  {
    const Lock lock(mutex_);
    phase_ = Phase::ending;
    uninterrupted_run_ = nullptr;
    owner = tell_owner_it_has_finished();
  }
  // An interrupt that arrived after we left would hit this thread's next task.
  changed_.await([this] { return !delivering_.load(); });
}

bool FutureCore::mark_cancelled(Phase& found, std::shared_ptr<FutureOwner>& owner) {
  const Lock lock(mutex_);
  if (phase_ == Phase::ending || cancelled_.exchange(true)) return false;
  found = phase_;
  if (found == Phase::pending) {
    phase_ = Phase::ending;
    owner = tell_owner_it_has_finished();
  }
  return true;
}

bool FutureCore::cancel(bool interrupt_if_running) {
  Phase found{};
  std::shared_ptr<FutureOwner> owner;
  if (!mark_cancelled(found, owner)) return false;
  if (owner) owner->on_cancelled_before_start(id_);
  if (found == Phase::pending) {
    mark_done();
  } else if (interrupt_if_running) {
    interrupt_run();
  }
  return true;
}

// Like a cancel, except that the task is in no queue any more.
void FutureCore::on_task_destroyed() {
  Phase found{};
  std::shared_ptr<FutureOwner> owner;
  if (mark_cancelled(found, owner)) mark_done();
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
  if (is_consumed() || !is_done()) return;
  report_if_uncollected();
  destroy_outcome();
}

void FutureCore::report_if_uncollected() noexcept {
  if (failure_ && error_sink_) error_sink_->report_error(id_, failure_);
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
