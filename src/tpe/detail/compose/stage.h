#pragma once

#include <exception>
#include <memory>

#include "tpe/detail/compose/context.h"
#include "tpe/detail/compose/follower.h"
#include "tpe/detail/compose/job.h"

namespace TPE_NAMESPACE::detail {

// What continuations and timers share: when their moment comes, they run their callable in a job, and in the context of
// the call that made them.
class Stage : public Follower, public JobOwner {
 protected:
  enum class Runs : bool { once, many_times };

  // Before anyone else has it.
  Stage(FutureCore& own, const Heritage& heritage, Priority priority, Runs runs = Runs::once);

  // On a worker.
  virtual void run_callable() = 0;

  // After that: whether the stage is to last until another future is done.
  [[nodiscard]] virtual bool has_returned_future() const noexcept { return false; }

  // After `follow` or `start_job`. `done` is null if there was no memory for a job.
  virtual void on_awaited_done(FutureCore* done) noexcept = 0;

  void follow(const std::shared_ptr<FutureCore>& future) noexcept;
  void start_job(const PoolRef& pool, TaskId id) noexcept;

  // Ends its own future in the way that `done` has ended. A result must be in place already.
  void finish_like(FutureCore* done) noexcept;

  // With the captures: it may hold some of its own.
  void drop_context() noexcept { context_ = {}; }

 private:
  void run_job(FutureCore& job) final;
  void run_in_context(FutureCore& job);
  void capture_context();
  void call() noexcept final;

  const Priority priority_;
  const Runs runs_;
  Context context_;
};

}  // namespace TPE_NAMESPACE::detail
