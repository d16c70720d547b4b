#include "tpe/detail/pool/rejector.h"

#include <utility>

#include "tpe/detail/pool/settings.h"
#include "tpe/detail/task/sequel.h"

namespace TPE_NAMESPACE::detail {

RejectionPolicy Rejector::policy_after_fork() {
  return [](Task /*task*/, Rejection& rejection) {
    throw RejectedExecution(rejection.reason(),
                            "tpe: task rejected: this pool was inherited across a fork, and its threads stayed in the "
                            "parent process");
  };
}

// The old policy is user code, so it is destroyed after the lock is released.
void Rejector::set_policy(RejectionPolicy policy) {
  auto replacement = std::make_shared<const RejectionPolicy>(required(std::move(policy), "rejection_policy"));
  const Lock lock(mutex_);
  policy_.swap(replacement);
}

void Rejector::reject(Pool& pool, Task& task, Refusal refusal) {
  const Busy busy;
  Rejection rejection(pool, std::move(refusal));
  (*count_and_get_policy())(std::move(task), rejection);
}

std::shared_ptr<const RejectionPolicy> Rejector::count_and_get_policy() {
  const Lock lock(mutex_);
  ++count_;
  return policy_;
}

std::uint64_t Rejector::count() const {
  const Lock lock(mutex_);
  return count_;
}

}  // namespace TPE_NAMESPACE::detail
