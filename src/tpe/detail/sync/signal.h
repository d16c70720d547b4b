#pragma once

#include "tpe/detail/platform/platform.h"
#include "tpe/detail/sync/waiter_list.h"
#include "tpe/detail/task/run.h"
#include "tpe/errors.h"

namespace TPE_NAMESPACE::detail {

// A wait that ignores interrupts ignores pthread_cancel too.
enum class OnInterrupt { throw_interrupted, keep_waiting };

// Lets threads wait for a condition that others make true and then announce. A waiter listens before it tests the
// condition, and an announcer looks for listeners after changing it, so one of them always sees the other. With nobody
// listening, an announcement costs one read.
class Signal {
 public:
  // Waiters that compete for one thing, such as a free slot, take turns: `notify` wakes only the one that has slept
  // longest. Each waiter wakes the next as it leaves, since there may be more to have, or it may have had its turn and
  // not used it. So they must all wait for the same thing.
  enum class Wakes { all, in_turn };

  explicit Signal(Wakes wakes = Wakes::all) : wakes_(wakes) {}

  // Returns whether `condition` was seen true before the deadline. It is tested with no lock held, and wins over
  // both a time-out and an interrupt.
  template <class Condition>
  bool await(Condition condition, Deadline& deadline, OnInterrupt on_interrupt) {
    if (condition()) return true;
    if (deadline.has_passed()) return false;
    Listener listener(*this);
    Wake cause = Wake::notified;
    while (!condition()) {
      if (cause == Wake::timed_out) return false;
      if (cause == Wake::interrupted) throw Interrupted();
      cause = listener.sleep(deadline, on_interrupt);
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

  void notify() {
    if (has_listeners()) lock_and_wake(wakes_);
  }

  void notify_all() {
    if (has_listeners()) lock_and_wake(Wakes::all);
  }

 private:
  enum class Wake { notified, interrupted, timed_out };

  struct Listener {
    enum class State { testing, asleep, notified };

    explicit Listener(Signal& listened_to);
    ~Listener();
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;

    Wake sleep(Deadline& deadline, OnInterrupt on_interrupt);
    Parker& parker() noexcept { return run == nullptr ? own_parker : run->parker(); }

    Signal& signal;
    Run* const run = Run::current();
    Parker own_parker;
    Atomic<State> state{State::testing};
    Listener* newer = nullptr;
    Listener* older = nullptr;
  };

  TPE_OUT_OF_LINE void lock_and_wake(Wakes whom) TPE_EXCLUDES(mutex_);
  void wake(Wakes whom) TPE_REQUIRES(mutex_);

  const Wakes wakes_;
  Atomic<bool> has_listeners_{false};
  Mutex mutex_;
  WaiterList<Listener> listeners_ TPE_GUARDED_BY(mutex_);
};

}  // namespace TPE_NAMESPACE::detail
