#include "tpe/detail/compose/follower.h"

#include <utility>

namespace TPE_NAMESPACE::detail {

void Follower::set_awaited(const std::shared_ptr<FutureCore>& future) noexcept {
  std::shared_ptr<FutureCore> previous;  // it may be the last reference, so it outlives the lock
  Help help;
  Cancel cancel{};
  {
    const Lock lock(mutex_);
    previous = std::exchange(awaited_, future);
    help = help_;
    cancel = cancel_;
  }
  if (cancel != Cancel::none) future->cancel(cancel == Cancel::with_interrupt);
  help.offer(future);
}

std::shared_ptr<FutureCore> Follower::take_awaited() noexcept {
  const Lock lock(mutex_);
  return std::move(awaited_);
}

void Follower::cancel_beneath(bool interrupt_if_running) noexcept {
  std::shared_ptr<FutureCore> awaited;
  {
    const Lock lock(mutex_);
    cancel_ = interrupt_if_running ? Cancel::with_interrupt : Cancel::quietly;
    awaited = awaited_;
  }
  if (awaited) awaited->cancel(interrupt_if_running);
}

void Follower::accept_help(const Help& help) {
  std::shared_ptr<FutureCore> awaited;
  {
    const Lock lock(mutex_);
    help_ = help;
    awaited = awaited_;
  }
  if (awaited) help.offer(awaited);
}

}  // namespace TPE_NAMESPACE::detail
