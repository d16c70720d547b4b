#include "tpe/detail/compose/follower.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace TPE_NAMESPACE::detail {

void Follower::set_awaited(const std::shared_ptr<FutureCore>& future) noexcept {
  std::shared_ptr<FutureCore> previous;  // it may be the last reference, so it outlives the lock
  std::shared_ptr<const Helps> helps;
  Cancel cancel{};
  {
    const Lock lock(mutex_);
    previous = std::exchange(awaited_, future);
    if (rare_) helps = rare_->helps;
    cancel = cancel_;
  }
  if (cancel != Cancel::none) own().pass_cancel_to(*future, cancel == Cancel::with_interrupt);
  if (!helps) return;
  for (const Help& help : *helps) help.offer(future);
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

std::optional<std::weak_ptr<ScopeCore>> Follower::former_scope(std::size_t index) noexcept {
  const Lock lock(mutex_);
  if (!rare_ || index >= rare_->former_scopes.size()) return std::nullopt;
  return rare_->former_scopes[index];
}

void Follower::enter(const std::weak_ptr<ScopeCore>& scope, std::vector<std::shared_ptr<FutureCore>>& beneath) {
  const Lock lock(mutex_);
  if (is_adopted_ && is_same_object(scope_, scope)) return;
  if (awaited_) beneath.push_back(awaited_);
  if (!scope_.expired() && !is_same_object(scope_, scope)) rare().former_scopes.push_back(scope_);
  scope_ = scope;
  is_adopted_ = true;
}

Follower::Rare& Follower::rare() {
  if (!rare_) rare_ = std::make_unique<Rare>();
  return *rare_;
}

// The list is replaced and not changed, since set_awaited goes through it with no lock.
void Follower::accept_help(const Help& help) {
  auto helps = std::make_shared<Helps>(1, help);
  const auto is_another = [&](const Help& other) {
    return !other.helper.expired() && !is_same_object(other.helper, help.helper);
  };
  std::shared_ptr<FutureCore> awaited;
  {
    const Lock lock(mutex_);
    if (const auto& earlier = rare().helps) std::ranges::copy_if(*earlier, std::back_inserter(*helps), is_another);
    rare().helps = std::move(helps);
    awaited = awaited_;
  }
  if (awaited) help.offer(awaited);
}

}  // namespace TPE_NAMESPACE::detail
