#include "tpe/detail/compose/job.h"

#include <new>

#include "tpe/detail/compose/handlers.h"
#include "tpe/detail/future/future_state.h"
#include "tpe/detail/pool/pool.h"
#include "tpe/detail/task/sequel.h"
#include "tpe/errors.h"

namespace TPE_NAMESPACE::detail {
namespace {

// A job that is refused or dropped is cancelled. Returns the policy's exception, if any.
std::exception_ptr submit_job(FutureCore& job, Task task, const PoolRef& pool) noexcept {
  if (job.is_done()) return nullptr;
  std::exception_ptr refusal;
  try {
    if (const std::shared_ptr<Pool> alive = pool.lock()) alive->execute(task);
    return nullptr;
  } catch (...) {
    refusal = std::current_exception();
  }
  job.cancel_if_unstarted();  // the policy may have kept the task before it threw
  return refusal;
}

// The policy was waiting for room, on a thread that has been told to stop.
bool is_interruption(const std::exception_ptr& refusal) noexcept {
  try {
    std::rethrow_exception(refusal);
  } catch (const Interrupted&) {
    return true;
  } catch (...) {
    return false;
  }
}

}  // namespace

// A job that runs tells its owner there and then, on the worker, even if its submission has not returned. Otherwise
// what follows would sometimes run on the submitter, and hold up a scheduler's other timers. Only a job that never ran
// waits for the submitter, who may yet catch the reason.
class JobOwner::Job final : public FutureState<void> {
 public:
  Job(std::shared_ptr<JobOwner> owner, const PoolRef& pool) noexcept : owner_(std::move(owner)), pool_(pool) {}

  std::exception_ptr submit(Task task) noexcept {
    const std::exception_ptr refusal = submit_job(*this, std::move(task), pool_);
    if (refusal && !is_interruption(refusal)) refusal_ = refusal;
    tell_owner_if_last();
    return refusal && is_cancelled() ? refusal : nullptr;
  }

  bool try_submit(Task task) noexcept {
    bool is_accepted = false;
    try {
      const std::shared_ptr<Pool> alive = pool_.lock();
      is_accepted = alive && !alive->accept_or_refuse(task);
    } catch (...) {  // NOLINT(bugprone-empty-catch): no memory is one more refusal
    }
    if (is_accepted) tell_owner_if_last();
    return is_accepted;
  }

  void post(Task task) noexcept {
    try {
      if (const std::shared_ptr<Pool> alive = pool_.lock()) Handlers::of(pool_)->post_undecorated(std::move(task));
    } catch (const std::bad_alloc&) {
      refusal_ = std::current_exception();
    }
    task = Task();
    tell_owner_if_last();
  }

 private:
  void call_and_keep_result() override {
    has_run_ = true;
    owner_->run_job(*this);
  }

  void mark_done() noexcept override {
    (void)become_done();  // a job has no listener but its owner
    const OwnInterrupt own_interrupt;
    const bool is_being_submitted = awaited_.load() == 2;
    if (is_being_submitted) pool_.wake_blocked_callers();
    has_run_ ? tell_owner() : tell_owner_if_last();
  }

  void tell_owner_if_last() noexcept {
    if (awaited_.fetch_sub(1) > 1) return;
    owner_->refusal_ = std::move(refusal_);
    tell_owner();
  }

  void tell_owner() noexcept {
    JobOwner& owner = *owner_;
    owner.on_done(std::move(owner_));
  }

  std::shared_ptr<JobOwner> owner_;
  const PoolRef& pool_;
  std::exception_ptr refusal_;
  Atomic<int> awaited_{2};  // its cancel, and its submission
  bool has_run_ = false;
};

std::exception_ptr JobOwner::start_job(std::shared_ptr<JobOwner> owner, const PoolRef& pool, TaskId id,
                                       Priority priority, Follower* follower) noexcept {
  std::shared_ptr<FutureCore> job;
  try {
    job = std::make_shared<Job>(std::move(owner), pool);
  } catch (const std::bad_alloc&) {
    owner->refusal_ = std::current_exception();  // NOLINT(bugprone-use-after-move): there was no job to move it into
    owner->on_done(owner);
    return std::current_exception();
  }
  Task task = FutureCore::make_task(job, priority);
  TaskAccess::set_id(task, id);
  job->set_id(id);
  if (follower != nullptr) follower->set_awaited(job);
  return static_cast<Job&>(*job).submit(std::move(task));
}

bool JobOwner::try_start_job(std::shared_ptr<JobOwner> owner, const PoolRef& pool) noexcept {
  try {
    const auto job = std::make_shared<Job>(std::move(owner), pool);
    return job->try_submit(FutureCore::make_task(job, Priority()));
  } catch (const std::bad_alloc&) {
    return false;
  }
}

void JobOwner::post_job(const std::shared_ptr<JobOwner>& owner, const PoolRef& pool) noexcept try {
  const auto job = std::make_shared<Job>(owner, pool);
  job->post(FutureCore::make_task(job, Priority()));
} catch (const std::bad_alloc&) {
  owner->refusal_ = std::current_exception();
  owner->on_done(owner);
}

}  // namespace TPE_NAMESPACE::detail
