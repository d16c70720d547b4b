#pragma once

#include <memory>
#include <utility>

#include "tpe/detail/compose/follower.h"
#include "tpe/detail/future/future_state.h"

namespace TPE_NAMESPACE::detail {

// Settles a future in the way that another one ends, on the thread that ends it. It needs no pool.
class Forwarder : public Follower, public Callback {
 public:
  // It takes over that future's outcome, and what its pool's options mean for it.
  void forward(const std::shared_ptr<FutureCore>& input) noexcept;

 protected:
  using Follower::Follower;

  virtual void on_input_done(FutureCore& input) noexcept;
  virtual void take_result_of(FutureCore& input) = 0;

 private:
  void call() noexcept final { on_input_done(*take_awaited()); }
};

// It follows the task that calls a callable, and then the future which that has returned.
class Unwrapping : public Forwarder {
 protected:
  using Forwarder::Forwarder;

  std::shared_ptr<FutureCore> returned;

 private:
  void on_input_done(FutureCore& input) noexcept final;
};

// The typed part of a Forwarder, or of a class that is derived from it.
template <class T, class Kind = Forwarder>
class Forwarding : public FutureState<T>, public Kind {
 public:
  template <class... Arguments>
  explicit Forwarding(Arguments&&... arguments)
      : Kind(static_cast<FutureCore&>(*this), std::forward<Arguments>(arguments)...) {}

 private:
  void take_result_of(FutureCore& input) final {
    this->keep_result_of([&]() -> T { return static_cast<FutureState<T>&>(input).take(); });
  }
};

}  // namespace TPE_NAMESPACE::detail
