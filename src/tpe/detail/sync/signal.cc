#include "tpe/detail/sync/signal.h"

namespace tpe::detail {

Signal::Listener::Listener(Signal& listened_to) : signal(listened_to) {
  const Lock lock(signal.mutex_);
  signal.listeners_.add(*this);
  signal.has_listeners_.store(true);
}

Signal::Listener::~Listener() {
  const Lock lock(signal.mutex_);
  signal.listeners_.remove(*this);
  signal.has_listeners_.store(signal.listeners_.newest() != nullptr);
}

// Notifications come last, so that a steady stream of them cannot hold off a time-out or an interrupt.
Signal::Wake Signal::Listener::sleep(Deadline& deadline, OnInterrupt on_interrupt) {
  const bool interruptible = run != nullptr && on_interrupt == OnInterrupt::throw_interrupted;
  for (;;) {
    if (deadline.has_passed()) return Wake::timed_out;
    if (interruptible && run->is_interrupted()) return Wake::interrupted;
    if (notified.exchange(false)) return Wake::notified;
    parker().park(deadline);
  }
}

// The lock keeps each listener, which lives on its thread's stack, alive while we wake it.
void Signal::wake_listeners() {
  const Lock lock(mutex_);
  for (Listener* listener = listeners_.newest(); listener != nullptr; listener = listener->older) {
    if (!listener->notified.exchange(true)) listener->parker().unpark();
  }
}

}  // namespace tpe::detail
