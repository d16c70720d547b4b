#pragma once

#include "tpe/detail/platform/platform.h"
#include "tpe/detail/sync/waiter_list.h"
#include "tpe/detail/task/run.h"
#include "tpe/errors.h"

namespace tpe::detail {

enum class OnInterrupt { throw_interrupted, keep_waiting };

// Lets threads wait for a condition that others make true and then announce. A waiter listens before it tests the
// condition, and an announcer looks for listeners after changing it, so one of them always sees the other. With nobody
// listening, an announcement costs one read.
class Signal {
 public:
  // Returns whether `condition` was seen true before the deadline. It is tested with no lock held, and wins over
  // both a time-out and an interrupt.
  template <class Condition>
  bool await(Condition condition, Deadline& deadline, OnInterrupt on_interrupt) {
    if (condition()) return true;
    if (deadline.has_passed()) return false;
    Listener listener(*this);
    Wake wake = Wake::notified;
    while (!condition()) {
      if (wake == Wake::timed_out) return false;
      if (wake == Wake::interrupted) throw Interrupted();
      wake = listener.sleep(deadline, on_interrupt);
    }
    return true;
  }

  // With no time-out, and deaf to interrupts.
  template <class Condition>
  void await(Condition condition) {
    Deadline never(forever);
    await(condition, never, OnInterrupt::keep_waiting);
  }

  [[nodiscard]] bool has_listeners() const { return has_listeners_.load(); }

  void notify_all() {
    if (has_listeners()) wake_listeners();
  }

 private:
  enum class Wake { notified, interrupted, timed_out };

  struct Listener {
    explicit Listener(Signal& listened_to);
    ~Listener();
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;

    Wake sleep(Deadline& deadline, OnInterrupt on_interrupt);
    Parker& parker() noexcept { return run == nullptr ? own_parker : run->parker(); }

    Signal& signal;
    Run* const run = Run::current();
    Parker own_parker;
    Atomic<bool> notified{false};
    Listener* newer = nullptr;
    Listener* older = nullptr;
  };

  void wake_listeners() TPE_EXCLUDES(mutex_);

  Atomic<bool> has_listeners_{false};
  Mutex mutex_;
  WaiterList<Listener> listeners_ TPE_GUARDED_BY(mutex_);
};

}  // namespace tpe::detail
