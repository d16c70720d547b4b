#include "tpe/detail/pool/server/server.h"

#include <algorithm>
#include <utility>

#include "tpe/detail/pool/pool.h"
#include "tpe/detail/pool/user_code.h"
#include "tpe/detail/queue/fifo_queue.h"
#include "tpe/detail/queue/seat.h"
#include "tpe/detail/task/errors.h"
#include "tpe/detail/task/finally.h"
#include "tpe/detail/task/sequel.h"

namespace TPE_NAMESPACE::detail {
namespace {

bool has_future(const Task& task) { return FutureCore::of(task) != nullptr; }

std::shared_ptr<FutureCore> future_of(const Task& task) { return has_future(task) ? *FutureCore::of(task) : nullptr; }

// Reading the clock costs as much as a tiny task, so one that follows another at once starts when that one ended. If it
// was accepted later than that, it seems to have waited for days.
std::chrono::nanoseconds start_time_of(const Task& task) {
  const std::optional<std::chrono::nanoseconds> ended_at = std::exchange(Seat::own().task_ended_at, std::nullopt);
  return ended_at && Stamp::waited(task, *ended_at) < Stamp::longest_limit ? *ended_at : platform::now();
}

}  // namespace

// For a task that is discharged before its worker is free. It must be, by the time this is destroyed.
class Server::TaskDuty final : public Duty {
 public:
  TaskDuty(Server& server, const FutureCore* future) noexcept : Duty(future), server_(server) {}
  ~TaskDuty() { relieve(); }

 private:
  void on_retained() noexcept override {
    server_.admissions_.retain_again();
    server_.grow_if_needed();  // a task may have been left for this worker while it seemed free
  }

  void on_relieved() noexcept override { server_.admissions_.relieve(); }

  Server& server_;
};

std::unique_ptr<Server> Server::make(Pool& pool, Options& options) {
  const bool is_needed = options.growth == Growth::threads_first || options.keep_worker_on_error ||
                         options.remove_on_cancel || options.report_uncollected_errors || options.record_timings ||
                         options.max_queue_time != forever || options.decorate;
  return is_needed ? std::make_unique<Server>(pool, options) : nullptr;
}

// A task for an idle worker passes through the queue too, so even a synchronous one needs somewhere to put it.
std::unique_ptr<WorkQueue> Server::queue_for(const Options& options, std::unique_ptr<WorkQueue> given) {
  if (options.growth != Growth::threads_first) return given;
  if (given->shape.capacity == 0) given = std::make_unique<FifoQueue>(0);
  given->set_capacity(no_limit, [] {});
  return given;
}

Server::Server(Pool& pool, Options& options)
    : pool_(pool),
      is_threads_first_(options.growth == Growth::threads_first),
      watches_futures_(is_threads_first_ || options.remove_on_cancel),
      keeps_worker_on_error_(options.keep_worker_on_error),
      reports_uncollected_errors_(options.report_uncollected_errors),
      max_queue_time_(options.max_queue_time),
      on_expired_(std::move(options.on_expired)),
      decorator_{std::move(options.decorate), pool.hooks().lasting()},
      timings_(options.record_timings ? std::make_unique<Timings>() : nullptr) {
  if (watches_futures_) pool.queue().index(has_future);
}

std::shared_ptr<const Decorator> Server::decorator() const {
  if (!decorates()) return nullptr;
  return {pool_.shared_from_this(), &decorator_};
}

Heritage Server::heritage() const {
  return {.error_sink = reports_uncollected_errors_ ? decorator_.errors : nullptr, .decorator = decorator()};
}

// ---- Accepting ----

std::optional<Refusal> Server::try_to_accept(Task& task, StartResult& failure) {
  if (needs_times_) Stamp::put_on(task);
  if ((reports_uncollected_errors_ || decorates()) && has_future(task)) (*FutureCore::of(task))->inherit(heritage());
  if (is_threads_first_) return accept_threads_first(task, failure);
  watch_future_of(task);
  const Finally unless_accepted([&] {
    if (task && watches_futures_) on_removed({&task, 1});
  });
  return pool_.try_to_accept(task, failure);
}

std::optional<Refusal> Server::accept_threads_first(Task& task, StartResult& failure) {
  const auto capacity = static_cast<std::uint64_t>(pool_.queue_capacity());
  const std::uint64_t limit =
      capacity == unlimited ? no_limit : capacity + static_cast<std::uint64_t>(pool_.sizes().maximum);
  if (!pool_.accepts_tasks(pool_.ctl())) return pool_.refuse_as_full_or_shut(task);
  if (!admissions_.try_admit(number_of(task), limit)) {
    // If a failed start has left the pool full and with no worker, no later task would get far enough to add one.
    if (pool_.recovery().has_unserved_tasks()) grow_as_caller(failure);
    return refuse_for_lack_of_room(task, failure);
  }
  watch_future_of(task);
  return queue_and_grow(task, failure);
}

// A task that is withdrawn is discharged as any other that is removed.
std::optional<Refusal> Server::queue_and_grow(Task& task, StartResult& failure) {
  const TaskId id = task.id();
  if (!offer_or_discharge(task, failure)) return refuse_for_lack_of_room(task, failure);
  if (std::optional<Refusal> refusal = pool_.confirm_queued(id, task, failure)) {
    if (!failure.failed()) grow_if_needed();  // our coming and going may have hidden someone else's task from them
    return refusal;
  }
  if (!failure.failed()) grow_as_caller(failure);
  // With no thread to be had, the task may wait for another worker only if the queue has room for it.
  const auto room = [this] {
    return static_cast<std::uint64_t>(pool_.ctl().count()) + static_cast<std::uint64_t>(pool_.queue_capacity());
  };
  if (failure.failed() && admissions_.unfinished() > room()) task = pool_.withdraw(id);
  if (task) return refuse(task, RejectReason::no_thread, failure.cause);
  return std::nullopt;
}

// Only a custom container refuses.
bool Server::offer_or_discharge(Task& task, StartResult& failure) {
  const Finally unless_queued([&] {
    if (!task) return;
    on_removed({&task, 1});
    grow_as_caller(failure);  // for the same reason as after a withdrawal
  });
  return pool_.queue().offer(task);
}

// As under the JDK's rule, a failed start is the reason given. A caller that went on waiting for room would be woken by
// its own roll-back, without end.
Refusal Server::refuse_for_lack_of_room(const Task& task, const StartResult& failure) const {
  return failure.failed() ? refuse(task, RejectReason::no_thread, failure.cause) : pool_.refuse_as_full_or_shut(task);
}

// ---- Growing ----

// At least one, so that a task in the queue can always have a worker.
int Server::workers_wanted(const Sizes& sizes) const {
  if (!is_threads_first_) return sizes.maximum;
  return static_cast<int>(
      std::clamp<std::uint64_t>(admissions_.demand(), 1, static_cast<std::uint64_t>(sizes.maximum)));
}

// The first test only saves reading the workers' counters; the reservation has the last word.
StartResult Server::try_to_grow() {
  if (pool_.ctl().count() >= pool_.sizes().maximum || pool_.queue().empty()) return {};
  return pool_.add_helper(Pool::Bound::maximum);
}

void Server::grow_as_caller(StartResult& failure) {
  if (StartResult start = try_to_grow(); start.failed()) failure = std::move(start);
}

void Server::grow_if_needed() {
  if (is_threads_first_) pool_.recovery().after_start(try_to_grow(), "a task is left to the other workers");
}

// ---- Running ----

bool Server::may_start(Worker& worker, Task& task) {
  if (!needs_times_) return true;
  worker.started_at = start_time_of(task);
  if (Stamp::waited(task, worker.started_at) <= max_queue_time_.nanoseconds()) return true;
  if (FutureCore::has_nothing_to_run(task)) return true;  // it will be skipped, and that is no expiry
  if (Backlog::is_ticket(task)) return true;              // it would only come back
  expire(worker, task);
  return false;
}

void Server::expire(Worker& worker, Task& task) {
  const TaskId id = task.id();
  report(event::Expire{worker.id});
  expired_count_.fetch_add(1);
  if (timings_) timings_->record_expiry(worker.id, Stamp::waited(task, worker.started_at));
  std::optional<TaskDuty> duty;  // through on_expired, and through whatever the task's destruction sets off
  if (is_threads_first_) duty.emplace(*this, nullptr);
  discharge_and_retain(id, future_of(task).get());
  try {
    const UserCode inside(pool_, UserCode::Kind::hook);
    if (on_expired_) on_expired_(std::move(task));
  } catch (...) {
    pool_.hooks().report_error(id, current_error());
  }
  pool_.waiters().destroy_removed({&task, 1});  // NOLINT(bugprone-use-after-move): counted either way
}

// Returns whether the worker goes on. The task is discharged before it counts as complete, and so before await_idle
// returns.
bool Server::run(Worker& worker, Task& task) {
  const TaskId id = task.id();
  std::optional<TaskDuty> duty;  // it outlasts our reference to the future, which may be the last
  const std::shared_ptr<FutureCore> future = watches_futures_ ? future_of(task) : nullptr;
  if (is_threads_first_ && future) duty.emplace(*this, future.get());
  const bool is_timed = timings_ && !FutureCore::was_run_by_waiter(task);
  const std::chrono::nanoseconds waited = Stamp::waited(task, worker.started_at);
  const Finally account([&] {
    if (is_timed) {
      const std::chrono::nanoseconds now = platform::now();
      timings_->record_run(worker.id, waited, now - worker.started_at);
      if (!future) Seat::own().task_ended_at = now;  // letting go of a future may yet run its result's destructor
    }
    duty ? future->disown() : finish(id, future.get());
  });
  return pool_.hooks().run(task) || keeps_worker_on_error_;
}

// ---- Finishing, in whatever way ----

// A task with a future has finished by the time that is done, so from here on the future says when.
void Server::watch_future_of(const Task& task) {
  if (!watches_futures_ || !has_future(task)) return;
  const bool is_pending =
      (*FutureCore::of(task))->set_owner(std::shared_ptr<FutureOwner>(pool_.shared_from_this(), this));
  if (!is_pending) on_finished(task.id());
}

void Server::discharge_and_retain(TaskId id, FutureCore* future) {
  if (future == nullptr) return on_finished(id);
  future->disown();
}

// For a task that no worker is busy with any more.
void Server::finish(TaskId id, FutureCore* future) {
  if (future != nullptr) future->disown();
  if (!is_threads_first_) return;
  if (future != nullptr) return admissions_.relieve();
  admissions_.discharge(TaskAccess::number(id));
  wake_blocked_caller();
}

void Server::on_removed(std::span<const Task> tasks) {
  if (!watches_futures_) return;
  for (const Task& task : tasks) finish(task.id(), future_of(task).get());
}

void Server::on_finished(TaskId id) noexcept {
  if (!is_threads_first_) return;
  admissions_.discharge_and_retain(TaskAccess::number(id));
  wake_blocked_caller();
}

// A custom container makes room only as tasks leave it, and a caller that it has refused must not wake itself.
void Server::wake_blocked_caller() {
  if (pool_.queue().shape.order != QueueShape::Order::custom) pool_.waiters().task_was_discharged();
}

void Server::on_nothing_left_to_run(TaskId id) noexcept {
  if (!pool_.origin.is_this_process()) return;
  try {
    pool_.drop(pool_.queue().extract_indexed(id));
  } catch (...) {  // from a TaskContainer. A worker will skip the task.
    pool_.hooks().report_error(id, std::current_exception());
  }
}

void Server::add_to(Metrics& metrics) const {
  metrics.expired_count = expired_count_.load();
  if (timings_) timings_->add_to(metrics);
}

}  // namespace TPE_NAMESPACE::detail
