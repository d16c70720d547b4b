#pragma once

#include <exception>
#include <memory>

#include "tpe/detail/compose/follower.h"
#include "tpe/detail/compose/pool_ref.h"
#include "tpe/detail/future/callback.h"

namespace TPE_NAMESPACE::detail {

// What continuations and timers share: when their moment comes, they run their callable as a task of a pool. That task
// has a future of its own, the job, so that a refusal can be told from a cancel before anyone else sees either.
class Stage : public Follower, public Callback {
 protected:
  Stage(FutureCore& own, Priority priority) noexcept;

  // On a worker.
  virtual void run_callable() = 0;

  // After `follow` or `start_job`. `done` is null if there was no memory for a job.
  virtual void on_awaited_done(FutureCore* done) noexcept = 0;

  void follow(const std::shared_ptr<FutureCore>& future) noexcept;
  void start_job(const PoolRef& pool, TaskId id) noexcept;

  // What the policy threw at the latest job.
  std::exception_ptr take_refusal() noexcept { return std::exchange(refusal_, nullptr); }

  // Ends its own future in the way that `done` has ended. A result must be in place already.
  void finish_like(FutureCore* done, const PoolRef& pool) noexcept;
  void fail(std::exception_ptr failure, const PoolRef& pool) noexcept;

 private:
  class Job;

  void call() noexcept final;

  const Priority priority_;
  std::exception_ptr refusal_;
};

}  // namespace TPE_NAMESPACE::detail
