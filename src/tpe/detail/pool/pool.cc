// The JDK's algorithm, in the order of a task's life: execute, add a worker, run it, get a task, exit, shut down and
// terminate; then resizing, prestart and removal. ctl.h describes the states.
//
// A port can leave out four kinds of line. `report` and `Call` tell the checks what has just committed. `recovery_`
// deals with failed starts. `waiters_` wakes callers that the JDK does not have, except in awaitTermination. And
// `server_` and `is_draining_` are for options that are off by default, as is the last section.
#include "tpe/detail/pool/pool.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "tpe/detail/pool/call.h"
#include "tpe/detail/task/errors.h"
#include "tpe/detail/task/finally.h"

namespace TPE_NAMESPACE::detail {
namespace {

constexpr std::nullopt_t accepted = std::nullopt;

// Returns the exception, if any. The tasks extracted before it are in `tasks` and must still be accounted for.
template <class Event, class Extract>
std::exception_ptr extract_and_report(std::vector<Task>& tasks, Extract extract) {
  std::exception_ptr failure;
  try {
    extract();
  } catch (...) {
    failure = current_error();
  }
  for (const Task& task : tasks) report(Event{number_of(task)});
  return failure;
}

}  // namespace

Pool::Pool(Options options) : Pool(options, settings_from(options)) {}

Pool::Pool(Options& options, const Settings& settings)
    : drains_on_destruction(options.drain_on_destruction),
      queue_(Server::queue_for(options, required(std::move(options.queue.queue_), "queue"))),
      sizes_(settings.sizes),
      keep_alive_(settings.keep_alive),
      queue_capacity_(static_cast<int>(std::min<std::size_t>(queue_->shape.capacity, unlimited))),
      hooks_(*this, options),
      server_(Server::make(*this, options)),
      threads_(*this, std::move(options.thread_factory)),
      rejector_(std::move(options.rejection_policy)) {
  report(event::Create{this, settings.sizes.core, settings.sizes.maximum, settings.sizes.core_times_out, queue_->shape,
                       options.growth == Growth::threads_first});
}

// ---- Execute ----

// JDK: execute, and reject.
void Pool::execute(Task& task) {
  if (std::optional<Refusal> refusal = admit(task)) rejector_.reject(*this, task, *std::move(refusal));
}

// JDK: execute, up to the call of the handler.
std::optional<Refusal> Pool::admit(Task& task) {
  TaskAccess::require_runnable<std::invalid_argument>(task);
  const Call call(*this, task);
  // Other callers may have left tasks for a worker that we reserved and then could not start.
  StartResult failure;
  const Finally recover([&] {
    if (!failure.failed()) return;
    task ? recovery_.after_rejection(failure) : recovery_.after_start(failure, "a task is left to the other workers");
  });
  return server_ ? server_->try_to_accept(task, failure) : try_to_accept(task, failure);
}

// JDK: the three steps of execute.
std::optional<Refusal> Pool::try_to_accept(Task& task, StartResult& failure) {
  // 1. Below core, start a worker for it, even if others are idle.
  Ctl ctl = ctl_.load();
  if (ctl.count() < sizes_.load().core) {
    const StartResult start = add_worker(task, Bound::core);
    if (start.added()) return accepted;
    if (start.failed()) failure = start;
    ctl = ctl_.load();
  }

  // 2. Queue it.
  const TaskId id = task.id();
  if (accepts_tasks(ctl) && queue_->offer(task)) return confirm_queued(id, task, failure);

  // 3. Grow past core, or else reject it.
  const StartResult start = add_worker(task, Bound::maximum);
  if (start.added()) return accepted;
  if (start.failed()) {
    failure = start;
    return refuse(task, RejectReason::no_thread, start.cause);
  }
  return refuse_as_full_or_shut(task);
}

// JDK: isRunning.
bool Pool::accepts_tasks(Ctl ctl) const {
  return ctl.is_running() || (ctl.state() == RunState::shutdown && is_in_task_of(*this) && is_draining_.load());
}

// JDK: the recheck in execute. Between our read of ctl and the offer, the pool may have shut down or lost its last
// worker.
std::optional<Refusal> Pool::confirm_queued(TaskId id, Task& task, StartResult& failure) {
  const Ctl ctl = ctl_.load();
  if (!accepts_tasks(ctl)) {
    task = withdraw(id);
    if (task) return refuse(task, RejectReason::shut_down);
  }
  if (ctl.count() != 0) return accepted;

  const StartResult start = add_helper(Bound::maximum);
  if (!start.failed()) return accepted;
  failure = start;
  if (ctl_.load().count() == 0) task = withdraw(id);
  if (task) return refuse(task, RejectReason::no_thread, start.cause);
  return accepted;
}

Refusal Pool::refuse_as_full_or_shut(const Task& task) const {
  return refuse(task, accepts_tasks(ctl_.load()) ? RejectReason::saturated : RejectReason::shut_down);
}

Refusal refuse(const Task& task, RejectReason reason, std::exception_ptr cause) {
  report(event::Reject{number_of(task), reason});
  return {reason, std::move(cause)};
}

// ---- Add a worker ----

// JDK: addWorker(null, ...). A helper is a worker with no first task.
StartResult Pool::add_helper(Bound bound) {
  const Call call(*this, Operation::add_helper);
  Task none;
  return add_worker(none, bound);
}

// JDK: addWorker. Moves from `first_task` only if the worker is added.
StartResult Pool::add_worker(Task& first_task, Bound bound) {
  if (!reserve_worker(first_task, bound)) return {StartResult::Kind::refused};
  const WorkerId id = platform::unique_number();
  report(event::Reserve{this, id, number_of(first_task)});
  StartResult start = start_worker(id, first_task);
  if (!start.added()) roll_back(id, start);
  return start;
}

// JDK: the retry loop of addWorker.
bool Pool::reserve_worker(const Task& first_task, Bound bound) {
  for (;;) {
    const Ctl ctl = ctl_.load();
    if (!wants_worker(ctl, first_task)) return false;
    const Sizes sizes = sizes_.load();
    const int maximum = server_ ? server_->workers_wanted(sizes) : sizes.maximum;
    const int limit = std::min(bound == Bound::core ? sizes.core : maximum, Ctl::capacity);
    if (ctl.count() >= limit) return false;
    if (ctl_.swap_if_still(ctl, ctl.with_one_more())) return true;
  }
}

bool Pool::wants_worker(Ctl ctl, const Task& first_task) const {
  if (first_task) return accepts_tasks(ctl);
  return ctl.is_running() || (ctl.state() == RunState::shutdown && !queue_->empty());
}

// JDK: the second half of addWorker. A C++ thread runs as soon as it is made, so it waits at a gate for its `start`.
StartResult Pool::start_worker(WorkerId id, Task& first_task) {
  const auto [worker, cause] = threads_.start(id);
  if (!worker) return {StartResult::Kind::failed, cause};
  if (!register_worker(*worker, first_task)) {
    threads_.turn_away(*worker);
    return {StartResult::Kind::refused};
  }
  threads_.let_in(*worker);
  return {StartResult::Kind::added};
}

// JDK: the check under mainLock in addWorker.
bool Pool::register_worker(Worker& worker, Task& first_task) {
  const Lock lock(workers_.main_lock);
  // Unlike in the JDK, a shutdown since the reservation is no reason to turn back, even with a first task: other
  // callers may have queued tasks because they saw this worker counted.
  if (ctl_.load().has_reached(RunState::stop)) return false;
  worker.first_task = std::move(first_task);
  workers_.add(worker);
  return true;
}

// JDK: addWorkerFailed.
void Pool::roll_back(WorkerId id, const StartResult& start) {
  ctl_.lower_count();
  report(event::RollBack{id, start.failed()});
  waiters_.worker_left();
  try_terminate();  // our reservation may have been all that held it up
}

// ---- Run a worker ----

// JDK: runWorker.
void Pool::run_worker(Worker& worker) {
  worker.lock.unlock();  // from now on it can be interrupted
  if (server_) server_->grow_if_needed();
  exit_worker(worker, run_tasks(worker));
}

// JDK: the loop of runWorker.
Pool::Exit Pool::run_tasks(Worker& worker) {
  if (worker.first_task && !run_task(worker, worker.first_task)) return Exit::abrupt;
  try {
    while (Task task = get_task(worker)) {
      if (!run_task(worker, task)) return Exit::abrupt;
    }
    return Exit::retired;
  } catch (...) {  // from a TaskContainer
    hooks_.report_error(TaskId(), current_error());
    return Exit::abrupt;
  }
}

// JDK: the body of that loop. Returns false if the task or a hook threw.
bool Pool::run_task(Worker& worker, Task& task) {
  if (server_ && !server_->may_start(worker, task)) return true;
  while (!worker.lock.try_lock(WorkerLock::Holder::task)) {
    const Lock wait_for_interrupter(workers_.main_lock);  // which holds both locks, briefly
  }
  clear_interrupt_unless_stopping(worker);
  bool succeeded = false;
  worker.running_task_of = this;
  worker.run.set_task(number_of(task));
  const Finally finish([&] {
    worker.running_task_of = nullptr;
    worker.lock.count_task_and_unlock();
    report(event::Finish{worker.id, !succeeded});
    waiters_.task_finished();
  });
  const Run::Scope scope(worker.run);
  report(event::Start{worker.id, number_of(task)});
  succeeded = server_ ? server_->run(worker, task) : hooks_.run(task);
  if (!origin.is_this_process()) end_forked_worker();
  return succeeded;
}

// JDK: the test before beforeExecute. Clearing comes first, because it may wipe out shutdown_now's interrupt; but
// shutdown_now raises the state before it interrupts, so the read that follows sees it.
void Pool::clear_interrupt_unless_stopping(Worker& worker) {
  worker.run.forget_interrupts();
  if (ctl_.load().has_reached(RunState::stop)) worker.run.raise_flag();
}

// ---- Get a task ----

// JDK: getTask. Returns an empty task once the worker is no longer counted.
Task Pool::get_task(Worker& worker) {
  Task task;
  for (bool timed_out = false;;) {
    worker.run.forget_interrupts();  // before the reads, so that news which comes after them ends the wait
    const Ctl ctl = ctl_.load();
    if (is_out_of_work(ctl)) {
      ctl_.lower_count();
      break;
    }

    const Sizes sizes = sizes_.load();
    const bool may_time_out = ctl.count() > sizes.kept_when_idle();
    const bool is_surplus = ctl.count() > sizes.maximum || (may_time_out && timed_out);
    if (is_surplus && (ctl.count() > 1 || queue_->empty())) {
      // A swap, or several workers that time out together could all leave.
      if (ctl_.swap_if_still(ctl, ctl.with_one_fewer())) break;
      continue;
    }

    if (queue_->take(worker.id, worker.run, may_time_out ? keep_alive_.load() : forever, task)) return task;
    timed_out = !worker.run.is_interrupted();
    if (timed_out) report(event::TimeOut{worker.id});
  }
  report(event::Retire{worker.id});
  return task;
}

bool Pool::is_out_of_work(Ctl ctl) const {
  return ctl.has_reached(RunState::stop) || (!ctl.is_running() && queue_->empty());
}

// ---- Exit a worker ----

// JDK: processWorkerExit.
void Pool::exit_worker(Worker& worker, Exit exit) {
  if (exit == Exit::abrupt) {
    ctl_.lower_count();
    report(event::Retire{worker.id});
  }
  workers_.remove(worker);
  try_terminate();
  if (needs_replacement(exit)) recovery_.after_start(add_helper(Bound::maximum), "a worker was not replaced");
  if (server_) server_->grow_if_needed();
  waiters_.worker_left();
}

// JDK: the end of processWorkerExit.
bool Pool::needs_replacement(Exit exit) const {
  const Ctl ctl = ctl_.load();
  if (ctl.has_reached(RunState::stop)) return false;
  if (exit == Exit::abrupt) return true;
  // A task may have been queued between our last look at the queue and our leaving.
  return ctl.count() < sizes_.load().kept_when_idle() || (ctl.count() == 0 && !queue_->empty());
}

// ---- Shut down ----

// JDK: shutdown.
void Pool::shutdown(OwnTasks own_tasks) {
  const Call call(*this, Operation::shutdown);
  {
    const Lock lock(workers_.main_lock);
    if (own_tasks == OwnTasks::may_submit && ctl_.load().is_running()) is_draining_.store(true);
    advance_to(RunState::shutdown, own_tasks);
    workers_.interrupt_idle();
  }
  waiters_.pool_shut_down();
  recovery_.serve_unserved_tasks();
  try_terminate();
}

// JDK: shutdownNow, and drainQueue.
std::vector<Task> Pool::shutdown_now() {
  const Call call(*this, Operation::shutdown_now);
  std::vector<Task> unrun;
  std::exception_ptr drain_failure;
  {
    const Lock lock(workers_.main_lock);
    advance_to(RunState::stop);
    workers_.interrupt_all();
    drain_failure = extract_and_report<event::Drain>(unrun, [&] { queue_->drain(unrun); });
  }
  workers_.stop_all_tokens();
  waiters_.state_or_sizes_changed();
  if (drain_failure) recovery_.after_failed_drain(drain_failure, unrun);
  if (server_) server_->on_removed(unrun);
  waiters_.handed_over(unrun.size());
  try_terminate();
  return unrun;
}

// JDK: advanceRunState.
void Pool::advance_to(RunState state, OwnTasks own_tasks) {
  for (;;) {
    const Ctl ctl = ctl_.load();
    if (ctl.has_reached(state)) return;
    if (ctl_.swap_if_still(ctl, Ctl(state, ctl.count()))) break;
  }
  report(event::Advance{this, state, own_tasks == OwnTasks::may_submit});
}

// ---- Terminate ----

// JDK: tryTerminate. Called after everything that can make termination possible: a shutdown, a lowered count, a task
// taken back.
void Pool::try_terminate() {
  for (;;) {
    const Ctl ctl = ctl_.load();
    if (ctl.has_reached(RunState::tidying) || !is_out_of_work(ctl)) return;
    if (ctl.count() != 0) {
      // One is enough. If it is busy, it will look at the state by itself; either way it exits and passes this on.
      workers_.interrupt_one_if_idle();
      return;
    }
    if (is_draining_.load() ? tidy_after_drain(ctl) : ctl_.swap_if_still(ctl, Ctl(RunState::tidying, 0))) break;
  }
  report(event::Tidy{this});
  hooks_.terminated();
  ctl_.store(Ctl(RunState::terminated, 0));
  report(event::Terminate{this});
  waiters_.pool_terminated();
}

// ---- Resize and prestart ----

// JDK: setCorePoolSize, setMaximumPoolSize, setKeepAliveTime and allowCoreThreadTimeOut.
void Pool::reconfigure(const std::function<void(Settings&)>& change) {
  int core_growth = 0;
  {
    const Lock lock(workers_.main_lock);
    const Settings before = settings();
    Settings after = before;
    change(after);
    validate(after);
    keep_alive_.store(after.keep_alive);
    sizes_.store(after.sizes);
    report(event::Reconfigure{this, after.sizes.core, after.sizes.maximum, after.sizes.core_times_out});
    if (lets_workers_go(before, after)) workers_.interrupt_idle();  // only then, since it restarts their keep-alive
    core_growth = after.sizes.core - before.sizes.core;
  }
  if (core_growth > 0) start_workers_for_queued_tasks(core_growth);
  if (server_) server_->grow_if_needed();
  waiters_.state_or_sizes_changed();
}

// JDK: the end of setCorePoolSize.
void Pool::start_workers_for_queued_tasks(int at_most) {
  if (server_ && server_->is_threads_first()) return;
  std::size_t wanted = std::min(static_cast<std::size_t>(at_most), queue_->size());
  while (wanted-- > 0 && !queue_->empty() && prestart_core_thread()) {
  }
}

// JDK: prestartCoreThread.
bool Pool::prestart_core_thread() {
  const StartResult start = add_helper(Bound::core);
  recovery_.after_start(start, "the pool stays below its core size");
  return start.added();
}

// ---- Remove ----

// JDK: the tryTerminate in remove and purge. A removal may empty the queue of a pool that is shutting down, behind the
// back of a worker that has just seen it occupied.
void Pool::on_tasks_removed(std::span<const Task> tasks) {
  if (server_) server_->on_removed(tasks);
  waiters_.tasks_left_queue();
  try_terminate();
}

// JDK: remove.
bool Pool::remove(TaskId id) { return drop(queue_->extract(id)); }

// Destroys a task that has just been taken from the queue. Returns false if it is empty.
bool Pool::drop(Task task) {
  if (!task) return false;
  report(event::Drop{number_of(task)});
  on_tasks_removed({&task, 1});
  waiters_.destroy_removed({&task, 1});
  return true;
}

// JDK: purge.
void Pool::purge(TaskFilter matches) {
  std::vector<Task> tasks;
  const std::exception_ptr failure =
      extract_and_report<event::Drop>(tasks, [&] { queue_->extract_if(matches, tasks); });
  on_tasks_removed(tasks);
  waiters_.destroy_removed(tasks);
  if (failure) std::rethrow_exception(failure);
}

// JDK: remove, as execute calls it. Returns an empty task if it is no longer there to take.
Task Pool::withdraw(TaskId id) {
  Task task;
  try {
    task = queue_->extract(id);
  } catch (...) {  // from a TaskContainer. The task is still queued, so its execute must not throw.
    hooks_.report_error(id, current_error());
  }
  if (!task) return task;
  report(event::Withdraw{number_of(task)});
  on_tasks_removed({&task, 1});
  waiters_.handed_over(1);
  return task;
}

// JDK: getQueue().poll(), which does not try to terminate, and so can hang a shutdown.
Task Pool::take_next() {
  Task task = queue_->extract_next();
  if (!task) return task;
  report(event::Drop{number_of(task)});
  on_tasks_removed({&task, 1});
  waiters_.handed_over(1);
  return task;
}

// ---- Figures ----

// JDK: getPoolSize and the other getters.
Stats Pool::stats() const {
  Stats stats;
  workers_.fill_in(stats);
  counts_.fill_in(stats);
  stats.queue_size = queue_->size();
  stats.rejected_count = rejector_.count();
  stats.run_state = ctl_.load().state();
  if (stats.run_state >= RunState::tidying) stats.pool_size = stats.active_count = 0;  // the last may still be listed
  return stats;
}

// ---- Not in the JDK ----

// While the pool drains, a worker that came and went since we read ctl may have left a task of its own in the queue. No
// worker can come while we hold the lock.
bool Pool::tidy_after_drain(Ctl ctl) {
  const Lock lock(workers_.main_lock);
  return ctl_.load().word() == ctl.word() && is_out_of_work(ctl) && ctl_.swap_if_still(ctl, Ctl(RunState::tidying, 0));
}

void Pool::set_queue_capacity(int capacity) {
  if (queue_->shape.order == QueueShape::Order::custom || queue_->shape.capacity == 0) {
    throw std::invalid_argument("tpe: the capacity of a synchronous or a custom queue cannot be set");
  }
  const std::size_t slots = checked_capacity(capacity);
  queue_->set_capacity(server_ && server_->is_threads_first() ? no_limit : slots, [&] {
    queue_capacity_.store(capacity);
    report(event::SetCapacity{this, capacity});
  });
  waiters_.state_or_sizes_changed();
}

}  // namespace TPE_NAMESPACE::detail
