#pragma once

#include <memory>
#include <vector>

#include "tpe/detail/future/future_core.h"

namespace TPE_NAMESPACE::detail {

// A caller of get_or_run. It is offered every future beneath the one that it waits for, and runs those that have not
// started. It keeps a list and does not recurse, so a chain may have any length.
class Helper : public std::enable_shared_from_this<Helper> {
 public:
  explicit Helper(std::shared_ptr<FutureCore> goal) : goal_(std::move(goal)) {}

  // From any thread. Without memory the offer is dropped, and the future is left to its pool.
  void offer(std::shared_ptr<FutureCore> future) noexcept TPE_EXCLUDES(mutex_);

  // Throws Interrupted.
  void work_until_done();

 private:
  std::shared_ptr<FutureCore> take_offer() TPE_EXCLUDES(mutex_);

  const std::shared_ptr<FutureCore> goal_;
  Mutex mutex_;
  std::vector<std::shared_ptr<FutureCore>> offers_ TPE_GUARDED_BY(mutex_);
};

}  // namespace TPE_NAMESPACE::detail
