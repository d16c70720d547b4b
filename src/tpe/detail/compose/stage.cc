#include "tpe/detail/compose/stage.h"

#include <new>
#include <utility>

#include "tpe/detail/future/future_state.h"

namespace TPE_NAMESPACE::detail {

// The stage outlives the call: it is held by whoever submits the job, and then as the job's listener.
class Stage::Job final : public FutureState<void> {
 public:
  explicit Job(Stage& stage) noexcept : stage_(stage) {}

 private:
  void call_and_keep_result() override { stage_.run_callable(); }

  Stage& stage_;
};

Stage::Stage(FutureCore& own, Priority priority) noexcept : Follower(own), priority_(priority) {
  own.set_id(TaskAccess::new_id());
}

void Stage::follow(const std::shared_ptr<FutureCore>& future) noexcept {
  set_awaited(future);
  future->listen(share<DoneListener>(*this));
}

void Stage::start_job(const PoolRef& pool, TaskId id) noexcept {
  std::shared_ptr<FutureCore> job;
  try {
    job = std::make_shared<Job>(*this);
  } catch (const std::bad_alloc&) {
    refusal_ = std::current_exception();
    return on_awaited_done(nullptr);
  }
  refusal_ = submit_job(job, pool, id, priority_, this);
  job->listen(share<DoneListener>(*this));
}

void Stage::call() noexcept { on_awaited_done(take_awaited().get()); }

void Stage::finish_like(FutureCore* done, const PoolRef& pool) noexcept {
  std::exception_ptr failure = take_refusal();
  if (done != nullptr && done->has_result()) return own().finish();
  if (done != nullptr && !done->is_cancelled()) {
    failure = done->take_failure();
    own().set_error_sink(done->error_sink());
  }
  failure ? fail(std::move(failure), pool) : own().finish_as_cancelled();
}

void Stage::fail(std::exception_ptr failure, const PoolRef& pool) noexcept {
  pool.watch_for_uncollected_error(own());
  own().finish(std::move(failure));
}

}  // namespace TPE_NAMESPACE::detail
