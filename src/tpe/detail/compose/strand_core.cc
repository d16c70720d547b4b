#include "tpe/detail/compose/strand_core.h"

#include <algorithm>
#include <stdexcept>

#include "tpe/detail/pool/entry.h"
#include "tpe/detail/pool/pool.h"
#include "tpe/detail/task/errors.h"
#include "tpe/detail/task/finally.h"
#include "tpe/errors.h"

namespace TPE_NAMESPACE::detail {
namespace {

// Also how many tasks a turn runs before it looks for other work that wants its worker.
constexpr std::size_t tasks_in_batch = 64;

bool is_worker_of(const Pool& pool) {
  const Worker* const worker = platform::thread_locals().worker;
  return worker != nullptr && worker->running_task_of == &pool;
}

bool has_stopped(const Pool& pool) { return pool.ctl().has_reached(RunState::stop); }

// What waits for a pool with no room in its queue cannot be seen there. A caller that runs a turn has work of its own.
bool may_keep_thread(Pool& pool) { return is_worker_of(pool) && pool.queue_capacity() > 0 && pool.queue().empty(); }

}  // namespace

// ---- Adding ----

void StrandCore::execute(Task& task) {
  TaskAccess::require_runnable<std::invalid_argument>(task);
  const std::shared_ptr<Pool> target = pool.lock();
  if (!target) return pool.report_error(task.id(), make_error<Cancelled>());
  decorate(*target, task);
  add(*target, task);
}

void StrandCore::submit(Task& task) {
  (*FutureCore::of(task))->keep_from_waiters();
  if (const std::shared_ptr<Pool> target = pool.lock()) add(*target, task);
}

// A strand that is busy does not ask its pool, so it must notice a shutdown itself. The policy gets an empty stand-in,
// since it could run the task out of turn.
void StrandCore::add(Pool& target, Task& task) {
  if (!target.accepts_tasks(target.ctl())) {
    Task stand_in([] {});
    return target.execute(stand_in);
  }
  if (!push(task)) return;
  is_callers_turn_ = true;
  const std::exception_ptr refusal = start_job(shared_from_this(), pool, TaskAccess::new_id(), Priority(), nullptr);
  if (refusal) std::rethrow_exception(refusal);
}

// Returns whether the strand was idle.
bool StrandCore::push(Task& task) {
  const Lock lock(mutex_);
  if (newest_batch_.size() == tasks_in_batch) {
    std::vector<Task> fresh;
    fresh.reserve(tasks_in_batch);
    full_batches_.push_back(std::move(newest_batch_));
    newest_batch_ = std::move(fresh);
  }
  newest_batch_.push_back(std::move(task));
  return std::exchange(is_idle_, false);
}

// While a piece holds the strand, those that are cancelled behind it would pile up.
void StrandCore::forget_cancelled_pieces() noexcept {
  const auto is_done = [](const Task& task) {
    return FutureCore::of(task) != nullptr && (*FutureCore::of(task))->is_done();
  };
  std::list<std::vector<Task>> forgotten;  // destroyed once the lock is released
  const Lock lock(mutex_);
  if (2 * ++cancels_since_sweep_ < tasks_in_batch * full_batches_.size()) return;
  cancels_since_sweep_ = 0;
  for (auto next = full_batches_.begin(); next != full_batches_.end();) {
    const auto batch = next++;
    if (std::ranges::all_of(*batch, is_done)) forgotten.splice(forgotten.end(), full_batches_, batch);
  }
}

// ---- Taking ----

bool StrandCore::has_next() {
  if (next_ < batch_.size()) return true;
  batch_.clear();
  const Lock lock(mutex_);
  return take_batch();
}

// After a false, the caller no longer owns the strand.
bool StrandCore::has_next_or_rest() {
  if (next_ < batch_.size()) return true;
  batch_.clear();
  const Lock lock(mutex_);
  is_idle_ = !take_batch();
  return !is_idle_;
}

bool StrandCore::take_batch() {
  next_ = 0;
  if (full_batches_.empty()) {
    batch_.swap(newest_batch_);
  } else {
    batch_ = std::move(full_batches_.front());
    full_batches_.pop_front();
  }
  return !batch_.empty();
}

// ---- A turn ----

void StrandCore::run_job(FutureCore& job) {
  has_had_turn_ = true;
  run_turn(&job);
}

// It ends early for a piece that is not done, and for one whose sequel must not hold up the strand.
void StrandCore::run_turn(FutureCore* job) {
  holds_.store(1);
  turns_thread_.store(&platform::thread_locals());
  const Finally in_any_case([this] { turns_thread_.store(nullptr); });
  const std::shared_ptr<Pool> target = pool.lock();
  const OwnInterrupt own_interrupt;
  for (std::size_t runs = 1; has_next(); ++runs) {
    run_next(job);
    if (sequel_ || holds_.load() > 1 || !target || has_stopped(*target)) return;
    if (runs % tasks_in_batch == 0 && !may_keep_thread(*target)) return;
  }
}

// Whoever sees the last piece's future done may submit at once, so by then the turn must have no place in the pool.
void StrandCore::run_next(FutureCore* job) {
  Task& task = batch_[next_++];
  if (job != nullptr && next_ == batch_.size() && FutureCore::of(task) != nullptr) job->disown();
  try {
    task();
  } catch (...) {
    pool.report_error(task.id(), current_error());
  }
}

// ---- Between turns ----

void StrandCore::call() noexcept {
  const bool is_callers_turn = std::exchange(is_callers_turn_, false);
  const std::exception_ptr refusal = take_refusal();
  if (!std::exchange(has_had_turn_, false)) {
    lose_next(is_callers_turn ? nullptr : refusal);
    return go_on(Here::must_not_run, nullptr);
  }
  std::shared_ptr<DoneListener> sequel = std::move(sequel_);
  if (holds_.fetch_sub(1) == 1) go_on(Here::may_run, std::move(sequel));
}

void StrandCore::release(std::shared_ptr<DoneListener> listener) noexcept {
  if (turns_thread_.load() == &platform::thread_locals()) sequel_ = std::move(listener);
  if (holds_.fetch_sub(1) > 1) return FutureCore::tell(std::exchange(listener, nullptr));
  const std::shared_ptr<Pool> target = pool.lock();
  go_on(target && is_worker_of(*target) ? Here::may_run : Here::must_not_run, std::move(listener));
}

// The tasks have been accepted, so they are not lost to a pool that is full or shut down, and its policy is not asked.
// A thread that may run them takes the next turn itself, and any other leaves it to wait for room.
void StrandCore::go_on(Here here, std::shared_ptr<DoneListener> sequel) noexcept {
  while (has_next_or_rest()) {
    if (const std::shared_ptr<Pool> target = pool.lock(); !target || has_stopped(*target)) {
      drop_all();
      break;
    }
    if (try_to_queue_turn()) break;
    if (here == Here::must_not_run) {
      post_job(shared_from_this(), pool);
      break;
    }
    FutureCore::tell(std::exchange(sequel, nullptr));
    const Busy busy;
    run_turn(nullptr);
    sequel = std::move(sequel_);
    if (holds_.fetch_sub(1) > 1) break;
  }
  FutureCore::tell(std::move(sequel));
}

// On a stealing queue, its worker would otherwise take it straight back, as the newest of its own.
bool StrandCore::try_to_queue_turn() noexcept {
  bool& gives_way = platform::thread_locals().gives_way;
  const Finally restore([&, before = std::exchange(gives_way, true)] { gives_way = before; });
  return try_start_job(shared_from_this(), pool);
}

// A turn that is refused or dropped costs one task, as it would in the pool.
void StrandCore::lose_next(const std::exception_ptr& refusal) noexcept {
  if (!has_next()) return;
  const Busy busy;
  const Task task = std::move(batch_[next_++]);
  if (!refusal) return;
  const std::shared_ptr<FutureCore>* const future = FutureCore::of(task);
  if (future == nullptr) return pool.report_error(task.id(), refusal);
  if ((*future)->begin_run(nullptr)) (*future)->finish(refusal);
}

// shutdown_now cannot hand these back. So on_error hears, once, if one of them has no future to say so.
void StrandCore::drop_all() noexcept {
  bool has_reported = false;
  do {
    const Task& task = batch_[next_];
    if (FutureCore::of(task) == nullptr && !std::exchange(has_reported, true)) {
      pool.report_error(task.id(), make_error<Cancelled>());
    }
    lose_next(nullptr);
  } while (has_next_or_rest());
}

}  // namespace TPE_NAMESPACE::detail
