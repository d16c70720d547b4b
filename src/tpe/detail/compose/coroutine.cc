#include "tpe/detail/compose/coroutine.h"

#include "tpe/detail/task/errors.h"
#include "tpe/errors.h"

namespace TPE_NAMESPACE::detail {
namespace {

class Resumption final : public Callback {
 public:
  explicit Resumption(std::coroutine_handle<> coroutine) noexcept : coroutine_(coroutine) {}

 private:
  void call() noexcept override { coroutine_.resume(); }

  const std::coroutine_handle<> coroutine_;
};

}  // namespace

void CoroutineDriver::throw_if_cancelled() {
  (void)take_awaited();
  if (own().is_cancelled()) throw Cancelled();
}

void CoroutineDriver::keep_current_exception() {
  try {
    throw;
  } catch (const Cancelled&) {
    was_ended_by_cancel_ = true;
  } catch (...) {
    exception_ = current_error();
  }
}

void CoroutineDriver::finish_coroutine() noexcept {
  (void)take_awaited();
  if (exception_) PoolRef::of_this_thread().watch_for_uncollected_error(own());
  was_ended_by_cancel_ ? own().finish_as_cancelled() : own().finish(std::move(exception_));
}

bool suspend_until_done(std::coroutine_handle<> coroutine, const std::shared_ptr<FutureCore>& future,
                        CoroutineDriver* driver) {
  std::shared_ptr<DoneListener> resumption = std::make_shared<Resumption>(coroutine);
  if (driver != nullptr) driver->set_awaited(future);
  return future->try_listen(resumption);
}

// From the submission on, the coroutine may be running or gone. So the caller gives us nothing that is in its frame.
bool Hop::leave_for(const PoolRef& pool, Priority priority, CoroutineDriver* driver) noexcept {
  std::shared_ptr<DoneListener> self = shared_from_this();
  const std::shared_ptr<FutureCore> job = shared_from_this();
  const std::shared_ptr<CoroutineDriver> kept_driver = driver == nullptr ? nullptr : driver->shared();
  submitter_.store(&platform::thread_locals());
  refusal_ = submit_job(job, pool, TaskAccess::new_id(), priority, driver);
  submitter_.store(nullptr);
  return try_listen(self) || has_resumed_;
}

// Under caller-runs it leaves the resuming to `leave_for`'s caller, or a loop of hops would overflow the stack.
void Hop::call_and_keep_result() {
  has_arrived_ = true;
  if (submitter_.load() == &platform::thread_locals()) return;
  has_resumed_ = true;
  coroutine_.resume();
}

void Hop::call() noexcept {
  if (!has_resumed_) coroutine_.resume();
}

void Hop::throw_unless_arrived() {
  if (has_arrived_) return;
  if (refusal_) std::rethrow_exception(refusal_);
  throw Cancelled();
}

}  // namespace TPE_NAMESPACE::detail
