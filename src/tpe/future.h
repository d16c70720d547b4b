#pragma once

#include <coroutine>
#include <memory>
#include <stdexcept>
#include <utility>

#include "tpe/detail/future/future_state.h"
#include "tpe/duration.h"
#include "tpe/task.h"

namespace TPE_NAMESPACE {

class ThreadPoolExecutor;
template <class T>
class SharedFuture;

namespace detail {
struct FutureAccess;
void help_until_done(const std::shared_ptr<FutureCore>& future);

// For a static_assert that fails only once its template is used.
template <class...>
inline constexpr bool never = false;

// What the compiler finds for a coroutine if tpe/coroutine.h has not told it better.
template <class T>
struct CoroutineWithoutHeader {
  static_assert(never<T>, "tpe: a coroutine that returns a Future needs #include \"tpe/coroutine.h\"");
};
}  // namespace detail

// The outcome of a submitted task. It is done only when the task has ended or can never start, and its captures are
// gone. Destroying it neither waits nor cancels. Members may be called from several threads at once; only moving and
// destroying it may not.
//
// Inside a task, the waits throw Interrupted and consume nothing. On a future that never had a task, or was moved
// from, everything but valid() and id() throws std::logic_error.
template <class T>
class Future {
 public:
  Future() noexcept = default;
  explicit Future(std::shared_ptr<detail::FutureState<T>> state) noexcept : state_(std::move(state)) {}
  Future(Future&&) noexcept = default;

  Future& operator=(Future&& other) noexcept {
    Future(std::move(other)).state_.swap(state_);
    return *this;
  }

  ~Future() {
    if (state_) state_->discard_outcome();
  }

  // Whether get() may still be called.
  [[nodiscard]] bool valid() const { return state_ && !state_->is_consumed(); }

  [[nodiscard]] TaskId id() const noexcept { return state_ ? state_->id() : TaskId(); }

  // Waits, then returns the result, or throws the task's own exception or Cancelled. A second call throws
  // std::logic_error.
  T get() {
    wait();
    return state_->take();
  }

  // Like get, but whatever it is waiting for that no worker has started is run on the caller. So a task may wait for
  // its own subtasks on a pool of any size.
  T get_or_run() {
    (void)state();
    detail::help_until_done(state_);
    return state_->take();
  }

  void wait() const { wait_for(forever); }

  // Returns whether it is done.
  bool wait_for(Duration timeout) const {  // NOLINT(modernize-use-nodiscard)
    detail::Deadline deadline(timeout);
    return state().await(deadline, detail::OnInterrupt::throw_interrupted);
  }

  // A queued task loses its captures, and the future is done at once. A running one goes on to its end, and get() then
  // throws Cancelled. Returns false if the task has ended or was already cancelled.
  bool cancel(bool interrupt_if_running) {
    (void)state();
    // Our own copy: the waiter that we wake may destroy this future before we return.
    return std::shared_ptr(state_)->cancel(interrupt_if_running);
  }

  [[nodiscard]] bool is_done() const { return state().is_done(); }
  [[nodiscard]] bool is_cancelled() const { return state().is_cancelled(); }

  // These two consume the future. They are described and defined in continuation.h.
  template <class F>
  auto then(ThreadPoolExecutor& pool, F&& callable, Priority priority = {}) &&;
  template <class F>
  void on_done(F&& callback) &&;

  // So does this, which is in shared_future.h.
  SharedFuture<T> share() &&;

  // These only say what is wrong.
  template <class F>
  Future then(ThreadPoolExecutor& /*pool*/, F&& /*callable*/, Priority /*priority*/ = {}) const& {
    static_assert(detail::never<F>, "tpe: then consumes its future: write std::move(future).then(...)");
    return {};
  }
  template <class F>
  void on_done(F&& /*callback*/) const& {
    static_assert(detail::never<F>, "tpe: on_done consumes its future: write std::move(future).on_done(...)");
  }
  template <class Never = T>
  Future share() const& {
    static_assert(detail::never<Never>, "tpe: share consumes its future: write std::move(future).share()");
    return {};
  }
  using promise_type = detail::CoroutineWithoutHeader<T>;

 private:
  friend struct detail::FutureAccess;

  [[nodiscard]] detail::FutureState<T>& state() const {
    if (!state_) throw std::logic_error("tpe: the future has no task");
    return *state_;
  }

  std::shared_ptr<detail::FutureState<T>> state_;
};

namespace detail {

struct FutureAccess {
  // Throws std::logic_error if it has no task.
  template <class T>
  static std::shared_ptr<FutureCore> core(const Future<T>& future) {
    (void)future.state();
    return future.state_;
  }

  template <class T>
  static void require_valid(const Future<T>& future) {
    if (future.state().is_consumed()) throw std::logic_error("tpe: the future's result has already been taken");
  }

  // Once it is done.
  template <class T>
  static T take(Future<T>& future) {
    return future.state().take();
  }

  // Null if it has no task. Discarding the outcome is then up to the caller.
  template <class T>
  static std::shared_ptr<FutureCore> release(Future<T> future) noexcept {
    return std::move(future.state_);
  }

  template <class T>
  static Driver* driver(const Future<T>& future) noexcept {
    return future.state_ ? future.state_->driver() : nullptr;
  }
};

template <class T>
void offer_to_coroutine(Future<T>& future, std::unique_ptr<Keepsake>& keepsake) noexcept {
  if (Driver* const driver = FutureAccess::driver(future)) driver->keep(keepsake);
}

}  // namespace detail
}  // namespace TPE_NAMESPACE
