#pragma once

#include <new>

#include "tpe/detail/sync/signal.h"

namespace TPE_NAMESPACE::detail {

// A Signal that is made when somebody first has to wait, since nobody ever does for most futures. A waiter makes it
// before it tests its condition, so an announcer that finds none has nobody to tell.
class LazySignal {
 public:
  LazySignal() = default;
  LazySignal(const LazySignal&) = delete;
  LazySignal& operator=(const LazySignal&) = delete;

  ~LazySignal() {
    if (owns_signal_) delete signal_.load();
  }

  template <class Condition>
  bool await(Condition condition, Deadline& deadline, OnInterrupt on_interrupt) {
    return condition() || (!deadline.has_passed() && get().await(condition, deadline, on_interrupt));
  }

  template <class Condition>
  void await(Condition condition) {
    if (!condition()) get().await(condition);
  }

  void notify_all() {
    if (Signal* const signal = signal_.load()) signal->notify_all();
  }

  Signal& get() noexcept {
    Signal* signal = signal_.load();
    if (signal != nullptr) return *signal;
    auto* const own = new (std::nothrow) Signal;
    Signal* const offered = own != nullptr ? own : &shared();
    if (!signal_.compare_exchange_strong(signal, offered)) {
      delete own;
      return *signal;
    }
    owns_signal_ = own != nullptr;
    return *offered;
  }

 private:
  // With no memory, futures share this one, and wake each other's waiters for nothing.
  static Signal& shared() noexcept {
    static Signal signal;
    return signal;
  }

  Atomic<Signal*> signal_{nullptr};
  bool owns_signal_ = false;
};

}  // namespace TPE_NAMESPACE::detail
