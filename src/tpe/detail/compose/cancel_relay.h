#pragma once

#include <memory>

#include "tpe/detail/future/callback.h"

namespace TPE_NAMESPACE::detail {

template <class T>
bool is_same_object(const std::weak_ptr<T>& one, const std::weak_ptr<T>& other) noexcept {
  return !one.owner_before(other) && !other.owner_before(one);
}

// A driver that passes a cancel on to what it is waiting for. That goes through a callback, so that cancelling the end
// of a long chain takes a bounded stack.
class CancelRelay : public Driver, public std::enable_shared_from_this<CancelRelay> {
 public:
  void on_cancel(bool interrupt_if_running) noexcept override {
    if (relay_.requests.fetch_add(1) > 0) return;  // the call that is under way goes round again
    relay_.interrupt_if_running = interrupt_if_running;
    relay_.on_done(share<DoneListener>(relay_));
  }

 protected:
  explicit CancelRelay(FutureCore& own) noexcept : own_(own) { own.set_driver(*this); }

  virtual void cancel_beneath(bool interrupt_if_running) noexcept = 0;

  // The future that it settles. The two share one allocation.
  [[nodiscard]] FutureCore& own() const noexcept { return own_; }

  template <class Part>
  std::shared_ptr<Part> share(Part& part) {
    return {shared_from_this(), &part};
  }

 private:
  struct Relay final : Callback {
    explicit Relay(CancelRelay& owner) noexcept : driver(owner) {}
    void call() noexcept override {
      do {
        driver.cancel_beneath(interrupt_if_running);
      } while (requests.fetch_sub(1) > 1);
    }

    CancelRelay& driver;
    Atomic<int> requests{0};
    bool interrupt_if_running = false;
  };

  FutureCore& own_;
  Relay relay_{*this};
};

}  // namespace TPE_NAMESPACE::detail
