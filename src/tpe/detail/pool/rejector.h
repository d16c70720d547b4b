#pragma once

#include <cstdint>
#include <memory>

#include "tpe/detail/platform/platform.h"
#include "tpe/rejection.h"

namespace TPE_NAMESPACE::detail {

// The rejection policy, and the count of its calls. It has a lock of its own, since under back-pressure most tasks come
// this way.
class Rejector {
 public:
  explicit Rejector(RejectionPolicy policy) { set_policy(std::move(policy)); }

  // Throws RejectedExecution, saying that the pool was inherited.
  static RejectionPolicy policy_after_fork();

  void set_policy(RejectionPolicy policy) TPE_EXCLUDES(mutex_);
  TPE_OUT_OF_LINE void reject(Pool& pool, Task& task, Refusal refusal) TPE_EXCLUDES(mutex_);
  [[nodiscard]] std::uint64_t count() const TPE_EXCLUDES(mutex_);

  Atomic<std::uint64_t> refusals_without_policy{0};

 private:
  std::shared_ptr<const RejectionPolicy> count_and_get_policy() TPE_EXCLUDES(mutex_);

  mutable BriefMutex mutex_;
  std::shared_ptr<const RejectionPolicy> policy_ TPE_GUARDED_BY(mutex_);
  std::uint64_t count_ TPE_GUARDED_BY(mutex_) = 0;
};

}  // namespace TPE_NAMESPACE::detail
