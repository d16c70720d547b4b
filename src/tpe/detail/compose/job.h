#pragma once

#include <exception>
#include <memory>
#include <utility>

#include "tpe/detail/compose/follower.h"
#include "tpe/detail/compose/pool_ref.h"
#include "tpe/detail/future/callback.h"

namespace TPE_NAMESPACE::detail {

// Has a job run on a pool. A job is a task with a future of its own, so that a refusal can be told from a cancel before
// anyone else sees either. The pool does not decorate it: its owner has captured a Context, at a better moment.
class JobOwner : public Callback {
 protected:
  // The follower, if any, awaits the job. `call` comes once the job is done, or if there is no memory for it. Returns
  // the exception, if any, that kept the job from the pool. The caller keeps the owner alive, and the owner keeps
  // `pool`.
  static std::exception_ptr start_job(std::shared_ptr<JobOwner> owner, const PoolRef& pool, TaskId id,
                                      Priority priority, Follower* follower) noexcept;

  // Without the policy. If it returns false, there is no job and no `call`.
  static bool try_start_job(std::shared_ptr<JobOwner> owner, const PoolRef& pool) noexcept;

  // Without the policy too, but it waits for room among the pool's Handlers. `call` comes in any case.
  static void post_job(const std::shared_ptr<JobOwner>& owner, const PoolRef& pool) noexcept;

  virtual void run_job(FutureCore& job) = 0;

  // What the policy threw at the latest job.
  std::exception_ptr take_refusal() noexcept { return std::exchange(refusal_, nullptr); }

 private:
  class Job;

  std::exception_ptr refusal_;
};

}  // namespace TPE_NAMESPACE::detail
