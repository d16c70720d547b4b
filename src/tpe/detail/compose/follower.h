#pragma once

#include <cstdint>
#include <memory>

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

  // The TaskScope that its code is a task of: the one whose task made it, or that has adopted it.
  [[nodiscard]] std::weak_ptr<ScopeCore> scope() noexcept TPE_EXCLUDES(mutex_);
  std::shared_ptr<FutureCore> enter(const std::weak_ptr<ScopeCore>& scope) noexcept final TPE_EXCLUDES(mutex_);

 protected:
  using CancelRelay::CancelRelay;

 private:
  enum class Cancel : std::uint8_t { none, quietly, with_interrupt };

  void cancel_beneath(bool interrupt_if_running) noexcept final TPE_EXCLUDES(mutex_);

  std::shared_ptr<FutureCore> awaited_ TPE_GUARDED_BY(mutex_);
  std::unique_ptr<Help> help_ TPE_GUARDED_BY(mutex_);  // few ever have a helper
  std::weak_ptr<ScopeCore> scope_ TPE_GUARDED_BY(mutex_) = Acting::scope_here();
  BriefMutex mutex_;
  Cancel cancel_ TPE_GUARDED_BY(mutex_) = Cancel::none;
};

}  // namespace TPE_NAMESPACE::detail
