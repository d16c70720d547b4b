#pragma once

#include <exception>
#include <utility>

#include "tpe/detail/platform/platform.h"
#include "tpe/detail/sync/signal.h"

namespace TPE_NAMESPACE::detail {

// Where a new thread waits until its starter has decided whether to keep it. A factory's thread may also desert: drop
// its body without calling it. Whichever of opening and deserting comes second learns of the other.
class Gate {
 public:
  // ---- For the new thread ----

  // Returns whether it is let in.
  bool pass() {
    State state = State::closed;
    if (state_.compare_exchange_strong(state, State::reached)) news_for_starter_.notify();
    Deadline never(forever);
    for (; state != State::open && state != State::turned_away; state = state_.load()) parker_.park(never);
    return state == State::open;
  }

  // Returns whether the gate was open already.
  bool desert(std::exception_ptr cause = nullptr) {
    cause_ = std::move(cause);
    const bool was_open = state_.exchange(State::deserted) == State::open;
    news_for_starter_.notify();
    return was_open;
  }

  // ---- For the starter ----

  void await_thread() {
    news_for_starter_.await([this] { return state_.load() != State::closed; });
  }

  [[nodiscard]] bool is_deserted() const { return state_.load() == State::deserted; }

  // Once it is deserted: the exception from on_thread_start, if that was why.
  std::exception_ptr take_cause() { return std::move(cause_); }

  // Returns false if the thread has deserted.
  bool open() { return decide(State::open) != State::deserted; }
  void turn_away() { decide(State::turned_away); }

 private:
  enum class State { closed, reached, deserted, open, turned_away };

  State decide(State decision) {
    const State before = state_.exchange(decision);
    if (before == State::reached) parker_.unpark();
    return before;
  }

  Atomic<State> state_{State::closed};
  std::exception_ptr cause_;
  Parker parker_;
  Signal news_for_starter_;
};

}  // namespace TPE_NAMESPACE::detail
