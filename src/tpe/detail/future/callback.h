#pragma once

#include <functional>
#include <memory>

#include "tpe/detail/future/future_core.h"

namespace TPE_NAMESPACE::detail {

// A listener that may settle further futures, and so call further callbacks. A chain of any length takes a bounded
// stack: past a fixed depth, a callback is deferred until the one that caused it has returned, on the same thread.
// That needs no memory. An object is in at most one such call at a time.
class Callback : public DoneListener {
 public:
  void on_done(std::shared_ptr<DoneListener> self) noexcept final;

  // Before this thread waits on `signal` for `condition`, which a deferred callback may have been about to make true.
  template <class Condition>
  static void call_deferred_until(const Condition& condition, LazySignal& signal, Deadline& deadline,
                                  OnInterrupt on_interrupt) {
    if (platform::thread_locals().callback != nullptr)
      wait_inside(std::cref(condition), signal, deadline, on_interrupt);
  }

 protected:
  virtual void call() noexcept = 0;

 private:
  static void wait_inside(const std::function<bool()>& condition, LazySignal& signal, Deadline& deadline,
                          OnInterrupt on_interrupt);
  static bool call_one_deferred() noexcept;

  std::shared_ptr<Callback> next_;  // while it is deferred
};

}  // namespace TPE_NAMESPACE::detail
