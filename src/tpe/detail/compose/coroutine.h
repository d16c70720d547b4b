#pragma once

#include <coroutine>
#include <exception>
#include <memory>
#include <utility>

#include "tpe/detail/compose/follower.h"
#include "tpe/detail/future/future_state.h"

namespace TPE_NAMESPACE::detail {

// Settles the future of a coroutine, and passes a cancel on to whatever that is awaiting.
class CoroutineDriver : public Follower {
 public:
  using Follower::own;
  std::shared_ptr<CoroutineDriver> shared() { return share(*this); }

  // A coroutine names no pool, so its options are those of the first that it meets: the one on whose worker it
  // suspends, or else the one behind what it awaits. Returns the decorator.
  std::weak_ptr<const Decorator> meet(const Heritage& awaited) noexcept;

  // After each co_await.
  void throw_if_cancelled() const;
  void after_await(FutureCore& awaited);

  // Inside the handler of the exception that has left the body.
  void keep_current_exception();

  // Once the frame is gone.
  void end() noexcept TPE_EXCLUDES(mutex_);
  void finish() noexcept;

 protected:
  using Follower::Follower;

 private:
  void keep(std::unique_ptr<Keepsake>& keepsake) noexcept final TPE_EXCLUDES(mutex_);

  std::exception_ptr exception_;
  bool was_ended_by_cancel_ = false;

  BriefMutex mutex_;
  bool has_ended_ TPE_GUARDED_BY(mutex_) = false;
  std::unique_ptr<Keepsake> keepsakes_ TPE_GUARDED_BY(mutex_);  // the callables that have returned its future
};

template <class T>
struct CoroutineState final : FutureState<T>, CoroutineDriver {
  CoroutineState() noexcept : CoroutineDriver(static_cast<FutureCore&>(*this)) {}
};

}  // namespace TPE_NAMESPACE::detail
