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
    if (help_) help = *help_;
    cancel = cancel_;
  }
  if (cancel != Cancel::none) own().pass_cancel_to(*future, cancel == Cancel::with_interrupt);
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
  if (awaited) own().pass_cancel_to(*awaited, interrupt_if_running);
}

std::weak_ptr<ScopeCore> Follower::scope() noexcept {
  const Lock lock(mutex_);
  return scope_;
}

std::shared_ptr<FutureCore> Follower::enter(const std::weak_ptr<ScopeCore>& scope) noexcept {
  const Lock lock(mutex_);
  scope_ = scope;
  return awaited_;
}

void Follower::accept_help(const Help& help) {
  auto kept = std::make_unique<Help>(help);
  std::shared_ptr<FutureCore> awaited;
  {
    const Lock lock(mutex_);
    help_.swap(kept);
    awaited = awaited_;
  }
  if (awaited) help.offer(awaited);
}

}  // namespace TPE_NAMESPACE::detail
