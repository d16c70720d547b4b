#include "tpe/detail/future/future_core.h"

#include <stdexcept>

#include "tpe/detail/future/callback.h"
#include "tpe/detail/queue/seat.h"
#include "tpe/detail/task/errors.h"
#include "tpe/detail/task/finally.h"
#include "tpe/detail/task/sequel.h"
#include "tpe/errors.h"

namespace TPE_NAMESPACE::detail {
namespace {

void call_back(std::shared_ptr<DoneListener> listener) noexcept {
  DoneListener& target = *listener;
  target.on_done(std::move(listener));
}

}  // namespace

// The callable inside a submitted task.
class FutureCore::Runner {
 public:
  explicit Runner(std::shared_ptr<FutureCore> future) noexcept : future_(std::move(future)) {}
  Runner(Runner&&) noexcept = default;

  ~Runner() {
    if (future_) future_->cancel_if_unstarted();
  }

  void operator()() {
    const std::shared_ptr<FutureCore> future = std::move(future_);
    if (future->begin_run(Run::current())) return future->run();
    future->count_if_run_by_waiter();
  }

  [[nodiscard]] const std::shared_ptr<FutureCore>& future() const { return future_; }

 private:
  std::shared_ptr<FutureCore> future_;
};

// While a wrapper from `decorate` runs. A task that ends inside it is done only once the wrapper has returned, so that
// what follows the task does not run in that task's context.
class Wrapping {
 public:
  explicit Wrapping(FutureCore& future) noexcept : future_(future) { platform::thread_locals().wrapping = this; }
  Wrapping(const Wrapping&) = delete;
  Wrapping& operator=(const Wrapping&) = delete;

  ~Wrapping() {
    platform::thread_locals().wrapping = outer_;
    if (has_task_ended_) future_.mark_task_done();
  }

  static bool will_mark_done(const FutureCore& future) noexcept {
    Wrapping* const wrapping = platform::thread_locals().wrapping;
    if (wrapping == nullptr || &wrapping->future_ != &future) return false;
    return wrapping->has_task_ended_ = true;
  }

 private:
  FutureCore& future_;
  Wrapping* const outer_ = platform::thread_locals().wrapping;
  bool has_task_ended_ = false;
};

// The callable of a task that calls a submitted one somewhere inside.
struct FutureCore::Wrapper {
  std::shared_ptr<FutureCore> future;
  std::unique_ptr<Task> wrapped;

  void operator()() const {
    if (future->count_if_run_by_waiter()) return;
    const Wrapping wrapping(*future);
    TaskAccess::closure(*wrapped).consume();
  }
};

Task FutureCore::make_task(const std::shared_ptr<FutureCore>& future, Priority priority) {
  Task task(Runner(future), priority);
  future->id_ = task.id();
  return task;
}

bool FutureCore::has_nothing_to_run(const Task& task) {
  const auto* future = of(task);
  return future != nullptr && ((*future)->is_cancelled() || (*future)->is_run_by_waiter_.load());
}

bool FutureCore::was_run_by_waiter(const Task& task) {
  const auto* future = of(task);
  return future != nullptr && (*future)->is_run_by_waiter_.load();
}

bool FutureCore::count_if_run_by_waiter() {
  if (!is_run_by_waiter_.load()) return false;
  Run::current()->count(TaskAccess::number(id_), &Run::Counts::run_by_waiter);
  return true;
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

void FutureCore::inherit(const Heritage& heritage) noexcept {
  if (!heritage.error_sink && heritage.decorator.expired()) return;
  const Lock lock(mutex_);
  if (!heritage_.error_sink) heritage_.error_sink = heritage.error_sink;
  if (heritage_.decorator.expired()) heritage_.decorator = heritage.decorator;
}

Heritage FutureCore::heritage() noexcept {
  const Lock lock(mutex_);
  return heritage_;
}

// A task that ends its thread has no outcome, and counts as cancelled.
void FutureCore::run() {
  bool has_outcome = false;
  const Finally in_any_case([&] {
    if (!has_outcome) cancelled_.store(true);
    clean_up();
    mark_task_done();
  });
  try {
    call_and_keep_result();
  } catch (...) {
    failure_ = current_error();
    if (!is_cancelled()) Run::current()->count(TaskAccess::number(id_), &Run::Counts::failed);
  }
  has_outcome = true;
  platform::exit_if_cancelled();  // before the captures' destructors can meet it
}

bool FutureCore::begin_run(Run* run) {
  const Lock lock(mutex_);
  if (phase_ != Phase::pending) return false;
  phase_ = Phase::running;
  uninterrupted_run_ = run;
  return true;
}

void FutureCore::run_if_unstarted() {
  if (id_ == TaskId() || !may_run_on_waiter_) return;  // the first is a promise's
  Run own_run(Run::current());
  const Run::Scope scope(own_run);
  if (take_from_its_pool(own_run)) run();
}

bool FutureCore::take_from_its_pool(Run& run) {
  std::shared_ptr<FutureOwner> owner;
  {
    const Lock lock(mutex_);
    if (phase_ != Phase::pending) return false;
    phase_ = Phase::running;
    uninterrupted_run_ = &run;
    is_run_by_waiter_.store(true);
    owner = tell_owner_it_has_finished();
  }
  if (owner) owner->on_nothing_left_to_run(id_);
  drop_own_spent_tasks();
  return true;
}

TPE_LOCK_RULE(no_thread_safety_analysis) void FutureCore::set_driver(Driver& driver) noexcept {
  driver_ = &driver;
  phase_ = Phase::running;
}

bool FutureCore::refuse_cancels() {
  const Lock lock(mutex_);
  if (is_cancelled()) return false;
  phase_ = Phase::ending;
  return true;
}

void FutureCore::finish(std::exception_ptr failure) noexcept {
  if (failure) failure_ = std::move(failure);
  clean_up();
  mark_done();
}

void FutureCore::finish_and_keep_captures() noexcept {
  end_run();
  mark_done();
}

void FutureCore::clean_up() noexcept {
  end_run();
  if (is_cancelled()) destroy_outcome();  // nobody will claim it
  destroy_callable();
}

void FutureCore::finish_as_cancelled() noexcept {
  cancelled_.store(true);
  finish();
}

void FutureCore::end_run() {
  std::shared_ptr<FutureOwner> owner;
  {
    const Lock lock(mutex_);
    phase_ = Phase::ending;
    uninterrupted_run_ = nullptr;
    owner = tell_owner_it_has_finished();
    if (failure_ && home_.expired()) home_ = errors_of_this_thread();
  }
  await_delivery();
}

// An interrupt that arrived after we left would hit this thread's next task.
void FutureCore::await_delivery() noexcept {
  changed_.await([this] { return !delivering_.load(); });
}

void FutureCore::attach(Run& run) noexcept {
  const Lock lock(mutex_);
  uninterrupted_run_ = &run;
}

// By now another run may have taken its place: a coroutine can be resumed elsewhere before its last part has returned.
void FutureCore::detach(Run& run) noexcept {
  {
    const Lock lock(mutex_);
    if (uninterrupted_run_ == &run) uninterrupted_run_ = nullptr;
  }
  await_delivery();
}

bool FutureCore::mark_cancelled(Phase& found, std::shared_ptr<FutureOwner>& owner) {
  const Lock lock(mutex_);
  if (phase_ == Phase::ending || cancelled_.exchange(true)) return false;
  was_cancel_asked_ = true;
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
  if (owner) owner->on_nothing_left_to_run(id_);
  if (found == Phase::pending) {
    destroy_callable();
    mark_done();
    return true;
  }
  if (interrupt_if_running) interrupt_run();
  if (driver_ != nullptr) driver_->on_cancel(interrupt_if_running);
  return true;
}

void FutureCore::cancel_if_unstarted() {
  std::shared_ptr<FutureOwner> owner;
  {
    const Lock lock(mutex_);
    if (phase_ != Phase::pending) return;
    phase_ = Phase::ending;
    cancelled_.store(true);
    owner = tell_owner_it_has_finished();
  }
  destroy_callable();
  mark_done();
}

void FutureCore::abandon() {
  if (!cancel(true)) interrupt_run();
}

void FutureCore::call_off(const std::weak_ptr<const ErrorSink>& errors) noexcept {
  {
    const Lock lock(mutex_);
    if (std::exchange(is_called_off_, true)) return;
    if (home_.expired()) home_ = errors;
  }
  if (cancel(true)) return;
  interrupt_run();
  if (driver_ != nullptr && is_cancelled() && !is_done()) driver_->on_cancel(true);
}

void FutureCore::pass_cancel_to(FutureCore& beneath, bool interrupt_if_running) noexcept {
  if (is_called_off()) return beneath.call_off(home());
  beneath.cancel(interrupt_if_running);
}

bool FutureCore::is_called_off() noexcept {
  const Lock lock(mutex_);
  return is_called_off_;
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

void FutureCore::mark_task_done() noexcept {
  if (Wrapping::will_mark_done(*this)) return;
  Duty::relieve_after(this);
  mark_done();
}

std::shared_ptr<DoneListener> FutureCore::become_done() noexcept {
  const Progress before = progress_.exchange(Progress::done);
  changed_.notify_all();
  return before == Progress::listened_to ? std::move(listener_) : nullptr;
}

void FutureCore::tell(std::shared_ptr<DoneListener> listener) noexcept {
  if (!listener) return;
  const OwnInterrupt own_interrupt;
  call_back(std::move(listener));
}

void FutureCore::listen(std::shared_ptr<DoneListener> listener) noexcept {
  if (!try_listen(listener)) call_back(std::move(listener));
}

// The first test keeps us off the member while an earlier listener is being taken from it.
bool FutureCore::try_listen(std::shared_ptr<DoneListener>& listener) noexcept {
  if (is_done()) return false;
  listener_ = std::move(listener);
  Progress expected = Progress::undone;
  if (progress_.compare_exchange_strong(expected, Progress::listened_to)) return true;
  listener = std::move(listener_);
  return false;
}

void FutureCore::stop_listening() noexcept {
  Progress expected = Progress::listened_to;
  if (progress_.compare_exchange_strong(expected, Progress::undone)) listener_ = nullptr;
}

bool FutureCore::await(Deadline& deadline, OnInterrupt on_interrupt) {
  const auto done = [this] { return is_done(); };
  Callback::call_deferred_until(done, changed_, deadline, on_interrupt);
  platform::spin_briefly([&] { return done() || deadline.has_passed(); });
  return changed_.await(done, deadline, on_interrupt);
}

void FutureCore::discard_outcome() noexcept {
  if (is_consumed()) return;
  if (!is_done()) return on_dropped_early();
  drop_outcome();
}

void FutureCore::drop_outcome() noexcept {
  drop_failure();
  destroy_result();
}

void FutureCore::drop_failure() noexcept {
  if (!failure_) return;
  const Busy busy;
  const std::exception_ptr uncollected = take_failure();
  if (is_failure_excused_) return;
  if (const std::shared_ptr<const ErrorSink> sink = heritage().error_sink) return sink->report_error(id_, uncollected);
  if (is_called_off()) report_or_print(home().lock(), id_, uncollected);
}

std::weak_ptr<const ErrorSink> FutureCore::home() noexcept {
  const Lock lock(mutex_);
  return home_;
}

void FutureCore::share_sinks_with(FutureCore& above) noexcept {
  above.inherit({.error_sink = heritage().error_sink});
  const std::weak_ptr<const ErrorSink> errors = home();
  const Lock lock(above.mutex_);
  if (above.home_.expired()) above.home_ = errors;
}

std::exception_ptr FutureCore::pass_failure_to(FutureCore& above) noexcept {
  share_sinks_with(above);
  return take_failure();
}

void FutureCore::destroy_outcome() noexcept {
  if (failure_ && is_called_off() && !is_echo_of_cancel(failure_)) drop_failure();
  failure_ = nullptr;
  destroy_result();
}

void FutureCore::consume() {
  if (consumed_.exchange(true)) throw std::logic_error("tpe: the future's result has already been taken");
  if (is_cancelled()) throw Cancelled();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace TPE_NAMESPACE::detail
