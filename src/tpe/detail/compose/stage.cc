#include "tpe/detail/compose/stage.h"

#include <new>
#include <utility>

#include "tpe/detail/future/future_state.h"

namespace TPE_NAMESPACE::detail {

// A job that runs ends its stage there and then, on the worker, even if its submission has not returned. Otherwise
// what follows the stage would sometimes run on the submitter, and hold up a scheduler's other timers. Only a job that
// never ran waits for the submitter, who may yet catch the reason.
class Stage::Job final : public FutureState<void>, public DoneListener {
 public:
  explicit Job(std::shared_ptr<Stage> stage) noexcept : stage_(std::move(stage)) {}

  void on_submitted(std::exception_ptr refusal) noexcept {
    refusal_ = std::move(refusal);
    end_stage_if_last();
  }

 private:
  void call_and_keep_result() override {
    has_run_ = true;
    stage_->run_callable();
  }

  void on_done(std::shared_ptr<DoneListener> /*self*/) noexcept override {
    has_run_ ? end_stage() : end_stage_if_last();
  }

  void end_stage_if_last() noexcept {
    if (awaited_.fetch_sub(1) > 1) return;
    stage_->refusal_ = std::move(refusal_);
    end_stage();
  }

  void end_stage() noexcept {
    Stage& stage = *stage_;
    stage.on_done(std::move(stage_));
  }

  std::shared_ptr<Stage> stage_;
  std::exception_ptr refusal_;
  Atomic<int> awaited_{2};  // its cancel, and its submission
  bool has_run_ = false;
};

Stage::Stage(FutureCore& own, Priority priority) noexcept : Follower(own), priority_(priority) {
  own.set_id(TaskAccess::new_id());
}

void Stage::follow(const std::shared_ptr<FutureCore>& future) noexcept {
  set_awaited(future);
  future->listen(share<DoneListener>(*this));
}

void Stage::start_job(const PoolRef& pool, TaskId id) noexcept {
  std::shared_ptr<Job> job;
  try {
    job = std::make_shared<Job>(share(*this));
  } catch (const std::bad_alloc&) {
    refusal_ = std::current_exception();
    return on_awaited_done(nullptr);
  }
  job->listen(job);
  job->on_submitted(submit_job(job, pool, id, priority_, this));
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
