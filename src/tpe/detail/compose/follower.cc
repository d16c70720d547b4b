#include "tpe/detail/compose/follower.h"

#include <utility>

#include "tpe/detail/compose/helper.h"
#include "tpe/detail/pool/entry.h"
#include "tpe/errors.h"

namespace TPE_NAMESPACE::detail {

void Follower::set_awaited(const std::shared_ptr<FutureCore>& future) noexcept {
  std::shared_ptr<FutureCore> previous;  // it may be the last reference, so it outlives the lock
  std::shared_ptr<Helper> helper;
  Cancel cancel{};
  {
    const Lock lock(mutex_);
    previous = std::exchange(awaited_, future);
    helper = helper_.lock();
    cancel = cancel_;
  }
  if (cancel != Cancel::none) future->cancel(cancel == Cancel::with_interrupt);
  if (helper) helper->offer(future);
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
  if (awaited) awaited->cancel(interrupt_if_running);
}

void Follower::accept_help(const std::shared_ptr<Helper>& helper) {
  std::shared_ptr<FutureCore> awaited;
  {
    const Lock lock(mutex_);
    helper_ = helper;
    awaited = awaited_;
  }
  if (awaited) helper->offer(std::move(awaited));
}

std::exception_ptr submit_job(const std::shared_ptr<FutureCore>& job, const PoolRef& pool, TaskId id, Priority priority,
                              Follower* follower) noexcept {
  Task task = FutureCore::make_task(job, priority);
  TaskAccess::set_id(task, id);
  job->set_id(id);
  if (follower != nullptr) follower->set_awaited(job);
  if (job->is_done()) return nullptr;
  std::exception_ptr refusal;
  try {
    if (const std::shared_ptr<Pool> alive = pool.lock()) decorate_and_execute(*alive, task);
    return nullptr;
  } catch (const Interrupted&) {  // the policy was waiting for room, on a thread that has been told to stop
    refusal = nullptr;
  } catch (...) {
    refusal = std::current_exception();
  }
  job->cancel_if_unstarted();  // the policy may have kept the task before it threw
  return refusal;
}

}  // namespace TPE_NAMESPACE::detail
