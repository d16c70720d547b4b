#include "tpe/detail/compose/stage.h"

#include <utility>

#include "tpe/detail/task/finally.h"

namespace TPE_NAMESPACE::detail {

Stage::Stage(FutureCore& own, const Heritage& heritage, Priority priority, Runs runs)
    : Follower(own), priority_(priority), runs_(runs) {
  own.set_id(TaskAccess::new_id());
  own.inherit(heritage);
  if (!heritage.decorator.expired()) context_ = Context(heritage.decorator, own.id(), priority);
}

void Stage::follow(const std::shared_ptr<FutureCore>& future) noexcept {
  set_awaited(future);
  future->listen(share<DoneListener>(*this));
}

void Stage::start_job(const PoolRef& pool, TaskId id) noexcept {
  JobOwner::start_job(share<JobOwner>(*this), pool, id, priority_, this);
}

// A wrapper that does not call its task has dropped it.
void Stage::run_job(FutureCore& job) {
  const Acting acting(this);
  if (context_.empty() && runs_ == Runs::once) return run_callable();
  if (context_.run([&] { run_in_context(job); })) return;
  if (runs_ == Runs::many_times) capture_context();
  job.cancel(false);
}

// A context is good for one run. So a series captures the next one from inside it, before the callable can change
// anything, and a last run takes the captures' destructors into it.
void Stage::run_in_context(FutureCore& job) {
  if (runs_ == Runs::many_times) capture_context();
  const Finally unless_still_needed([&] {
    if (runs_ == Runs::many_times || has_returned_future()) return;
    [[maybe_unused]] const platform::Uncancellable uncancellable{};
    job.disown();  // as after any task, its destructors may submit in its place
    own().destroy_captures();
  });
  run_callable();
}

void Stage::capture_context() { context_ = Context(own().heritage().decorator, own().id(), priority_); }

void Stage::call() noexcept { on_awaited_done(take_awaited().get()); }

void Stage::finish_like(FutureCore* done) noexcept {
  std::exception_ptr failure = take_refusal();
  if (done != nullptr && done->has_result()) return own().finish();
  if (done != nullptr && !done->is_cancelled()) failure = done->pass_failure_to(own());
  failure ? own().finish(std::move(failure)) : own().finish_as_cancelled();
}

}  // namespace TPE_NAMESPACE::detail
