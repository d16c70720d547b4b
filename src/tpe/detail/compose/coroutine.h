#pragma once

#include <coroutine>
#include <exception>
#include <memory>
#include <utility>

#include "tpe/detail/compose/follower.h"
#include "tpe/detail/compose/pool_ref.h"
#include "tpe/detail/future/future_state.h"

namespace TPE_NAMESPACE::detail {

// Settles the future of a coroutine, and passes a cancel on to whatever that is awaiting.
class CoroutineDriver : public Follower {
 public:
  // After each co_await.
  void throw_if_cancelled();

  // Inside the handler of the exception that has left the body.
  void keep_current_exception();

  // Once the frame is gone.
  void finish_coroutine() noexcept;

  std::shared_ptr<CoroutineDriver> shared() { return share(*this); }

 protected:
  using Follower::Follower;

 private:
  std::exception_ptr exception_;
  bool was_ended_by_cancel_ = false;
};

template <class T>
struct CoroutineState final : FutureState<T>, CoroutineDriver {
  CoroutineState() noexcept : CoroutineDriver(static_cast<FutureCore&>(*this)) {}
};

// Returns false if the future is done, and the coroutine is to go on. `driver` is null in another library's coroutine.
bool suspend_until_done(std::coroutine_handle<> coroutine, const std::shared_ptr<FutureCore>& future,
                        CoroutineDriver* driver);

// A task that resumes a coroutine. If it is refused, dropped or cancelled, it resumes it all the same, to throw there.
class Hop final : public FutureState<void>, public Callback, public std::enable_shared_from_this<Hop> {
 public:
  explicit Hop(std::coroutine_handle<> coroutine) noexcept : coroutine_(coroutine) {}

  // Returns false if the coroutine is to go on at once, on the caller.
  bool leave_for(const PoolRef& pool, Priority priority, CoroutineDriver* driver) noexcept;

  void throw_unless_arrived();

 private:
  void call_and_keep_result() override;
  void call() noexcept override;

  const std::coroutine_handle<> coroutine_;
  Atomic<const ThreadLocals*> submitter_{nullptr};  // during the submission
  std::exception_ptr refusal_;
  bool has_arrived_ = false;
  bool has_resumed_ = false;
};

}  // namespace TPE_NAMESPACE::detail
