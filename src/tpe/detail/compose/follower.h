#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "tpe/detail/compose/acting.h"
#include "tpe/detail/compose/cancel_relay.h"
#include "tpe/detail/compose/helper.h"

namespace TPE_NAMESPACE::detail {

// A driver that waits for one future at a time, and passes cancels and helpers on to it.
class Follower : public CancelRelay {
 public:
  void accept_help(const Help& help) final TPE_EXCLUDES(mutex_);

  // A cancel that came earlier is passed on now.
  void set_awaited(const std::shared_ptr<FutureCore>& future) noexcept TPE_EXCLUDES(mutex_);
  std::shared_ptr<FutureCore> take_awaited() noexcept TPE_EXCLUDES(mutex_);

  // The TaskScope that its code is a task of: the one whose task made it, or that has adopted it last. It is still a
  // task of the former ones, which have indices from 0.
  [[nodiscard]] std::weak_ptr<ScopeCore> scope() noexcept TPE_EXCLUDES(mutex_);
  [[nodiscard]] std::optional<std::weak_ptr<ScopeCore>> former_scope(std::size_t index) noexcept TPE_EXCLUDES(mutex_);
  void enter(const std::weak_ptr<ScopeCore>& scope, std::vector<std::shared_ptr<FutureCore>>& beneath) final
      TPE_EXCLUDES(mutex_);

 protected:
  using CancelRelay::CancelRelay;

 private:
  enum class Cancel : std::uint8_t { none, quietly, with_interrupt };

  using Helps = std::vector<Help>;

  // What few followers ever have.
  struct Rare {
    std::shared_ptr<const Helps> helps;  // beneath a shared future there may be one for each reader
    std::vector<std::weak_ptr<ScopeCore>> former_scopes;
  };

  void cancel_beneath(bool interrupt_if_running) noexcept final TPE_EXCLUDES(mutex_);
  Rare& rare() TPE_REQUIRES(mutex_);

  std::shared_ptr<FutureCore> awaited_ TPE_GUARDED_BY(mutex_);
  std::unique_ptr<Rare> rare_ TPE_GUARDED_BY(mutex_);
  std::weak_ptr<ScopeCore> scope_ TPE_GUARDED_BY(mutex_) = Acting::scope_here();
  BriefMutex mutex_;
  Cancel cancel_ TPE_GUARDED_BY(mutex_) = Cancel::none;
  bool is_adopted_ TPE_GUARDED_BY(mutex_) = false;
};

}  // namespace TPE_NAMESPACE::detail
