#include "tpe/detail/sync/signal.h"

namespace TPE_NAMESPACE::detail {

Signal::Listener::Listener(Signal& listened_to) : signal(listened_to) {
  const Lock lock(signal.mutex_);
  signal.listeners_.add(*this);
  signal.has_listeners_.store(true);
}

Signal::Listener::~Listener() {
  const Lock lock(signal.mutex_);
  signal.listeners_.remove(*this);
  signal.has_listeners_.store(signal.listeners_.newest() != nullptr);
  if (signal.wakes_ == Wakes::in_turn) signal.wake(Wakes::in_turn);
}

// Notifications come last, so that a steady stream of them cannot hold off a time-out or an interrupt.
Signal::Wake Signal::Listener::sleep(Deadline& deadline, OnInterrupt on_interrupt) {
  const bool is_interruptible = on_interrupt == OnInterrupt::throw_interrupted;
  for (;;) {
    if (deadline.has_passed()) return Wake::timed_out;
    if (is_interruptible && run != nullptr && run->is_interrupted()) return Wake::interrupted;
    if (state.exchange(State::asleep) == State::notified) break;
    is_interruptible ? parker().park_cancellably(deadline) : parker().park(deadline);
  }
  state.store(State::testing);
  return Wake::notified;
}

// The lock keeps each listener, which lives on its thread's stack, alive while we wake it.
void Signal::lock_and_wake(Wakes whom) {
  const Lock lock(mutex_);
  wake(whom);
}

// One that is awake is told to test again, and does not use up the turn: its test may be held up in user code.
void Signal::wake(Wakes whom) {
  for (Listener* listener = listeners_.oldest(); listener != nullptr; listener = listener->newer) {
    if (listener->state.exchange(Listener::State::notified) != Listener::State::asleep) continue;
    listener->parker().unpark();
    if (whom == Wakes::in_turn) return;
  }
}

}  // namespace TPE_NAMESPACE::detail
