#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <utility>
#include <vector>

#include "tpe/detail/compose/acting.h"
#include "tpe/detail/compose/job.h"

namespace TPE_NAMESPACE::detail {

// A Strand, apart from its types. Its tasks run in turns, each of which is a job on the pool.
//
// Whoever adds a task to an idle strand owns it, and hands it on from there: to a turn, to a piece whose future is not
// done yet, and to the next turn. Only the owner takes tasks out, and it makes the strand idle when none is left.
class StrandCore final : public JobOwner, public std::enable_shared_from_this<StrandCore> {
 public:
  explicit StrandCore(PoolRef target) : pool(std::move(target)), heritage(pool.heritage()) {}

  // If these throw, the task does not run.
  void execute(Task& task) TPE_EXCLUDES(mutex_);
  void submit(Task& task) TPE_EXCLUDES(mutex_);

  // A piece holds the strand from its start until its future is done. The listener is that future's.
  void hold() noexcept { holds_.fetch_add(1); }
  void release(std::shared_ptr<DoneListener> listener) noexcept;

  // For each piece that ends unstarted.
  void forget_cancelled_pieces() noexcept TPE_EXCLUDES(mutex_);

  const PoolRef pool;
  const Heritage heritage;

 private:
  enum class Here : bool { must_not_run, may_run };

  void add(Pool& target, Task& task) TPE_EXCLUDES(mutex_);
  bool push(Task& task) TPE_EXCLUDES(mutex_);
  bool has_next() TPE_EXCLUDES(mutex_);
  bool has_next_or_rest() TPE_EXCLUDES(mutex_);
  bool take_batch() TPE_REQUIRES(mutex_);

  void run_job(FutureCore& job) override;
  void run_turn(FutureCore* job);
  void run_next(FutureCore* job);
  void call() noexcept override;
  void go_on(Here here, std::shared_ptr<DoneListener> sequel) noexcept;
  bool try_to_queue_turn() noexcept;
  void lose_next(const std::exception_ptr& refusal) noexcept;
  void drop_all() noexcept;

  // The owner's.
  std::vector<Task> batch_;
  std::size_t next_ = 0;
  std::shared_ptr<DoneListener> sequel_;  // of a piece that has ended in this turn
  bool has_had_turn_ = false;
  bool is_callers_turn_ = false;  // the call that added its first task hears of a refusal

  Atomic<int> holds_{0};  // the turn, and a piece
  Atomic<const ThreadLocals*> turns_thread_{nullptr};

  BriefMutex mutex_;
  bool is_idle_ TPE_GUARDED_BY(mutex_) = true;
  std::vector<Task> newest_batch_ TPE_GUARDED_BY(mutex_);
  std::list<std::vector<Task>> full_batches_ TPE_GUARDED_BY(mutex_);
  std::size_t cancels_since_sweep_ TPE_GUARDED_BY(mutex_) = 0;
};

// Who takes the outcome of a piece: nobody does if it was only executed.
enum class Claim : bool { by_future, none };

// Makes a piece hold its strand.
template <class Kind>
class InStrand final : public Kind {
 public:
  template <class F>
  InStrand(std::shared_ptr<StrandCore> strand, Claim claim, F&& callable)
      : Kind(std::in_place, std::forward<F>(callable)), strand_(std::move(strand)), claim_(claim) {}

 private:
  void call_and_keep_result() override {
    strand_->hold();
    has_started_ = true;
    const Acting acting(scope_);
    Kind::call_and_keep_result();
  }

  void mark_done() noexcept override {
    const std::shared_ptr<StrandCore> strand = std::move(strand_);
    if (claim_ == Claim::none && this->failure()) strand->pool.report_error(this->id(), this->take_failure());
    if (has_started_) return strand->release(this->become_done());
    strand->forget_cancelled_pieces();
    Kind::mark_done();
  }

  std::shared_ptr<StrandCore> strand_;
  const std::weak_ptr<ScopeCore> scope_ = Acting::scope_here();
  const Claim claim_;
  bool has_started_ = false;
};

}  // namespace TPE_NAMESPACE::detail
