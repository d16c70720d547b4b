// The JDK's algorithm, in the order of a task's life: execute, add a worker, run it, get a task, exit, shut down and
// terminate; then resizing, prestart and removal. ctl.h describes the states. Each step's comment is its contract.
//
// No lock covers both ctl and the queue. So whoever changes one of them reads the other afterwards, and of two threads
// that race, at least one sees what the other did. Three promises follow from that:
//
// 1. Below STOP, a queued task has a counted worker, or a thread that is about to add one. If that start fails,
//    `recovery_` tells on_error, and the next execute, shutdown or waiter tries again.
// 2. From STOP on, a queued task has a thread that is about to take it out: shutdown_now, or its own execute.
// 3. Once a pool that is shut down has nothing left to run, some thread is on its way to try_terminate.
//
// A port can leave out what the JDK lacks. `report` and `Call` tell the checks what has just committed. `recovery_`
// never throws, and `waiters_` wakes callers. With the default options, `admission_` only calls try_to_accept and
// allows the maximum, `runner_` only runs a task between its hooks, and `is_draining_` is false.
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

// ---- Execute ----

// The task is either accepted or given to the policy, once, with no lock held. JDK: execute, and reject.
void Pool::execute(Task& task) {
  if (std::optional<Refusal> refusal = accept_or_refuse(task)) rejector_.reject(*this, task, *std::move(refusal));
}

// The pool has the task if this returns no refusal. Otherwise it is still in `task`, and no worker will run it.
std::optional<Refusal> Pool::accept_or_refuse(Task& task) {
  TaskAccess::require_runnable<std::invalid_argument>(task);
  const Call call(*this, task);
  // Other callers may have left tasks for a worker that we reserved and then could not start. `task` is empty once the
  // pool has it.
  StartResult failure;
  const Finally recover([&] {
    if (!failure.failed()) return;
    if (task) return recovery_.after_rejection(failure);
    recovery_.after_start(failure, "a task is left to the other workers");
  });
  return admission_.decide(task, failure, [&] { return try_to_accept(task, failure); });
}

// Takes the first of three ways that works. What it has read may be stale by the time it acts, so each way checks again
// for itself, and one that fails leads on to the next. JDK: the three steps of execute.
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

// Only while RUNNING, except that a pool which drains also takes its own tasks' tasks in SHUTDOWN. JDK: isRunning.
bool Pool::accepts_tasks(Ctl ctl) const {
  return ctl.is_running() || (ctl.state() == RunState::shutdown && is_in_task_of(*this) && is_draining_.load());
}

// Leaves the task queued only if somebody will take it out. Between our read of ctl and the offer, the pool may have
// shut down, so we withdraw the task; if it has gone already, it was accepted after all. Or the pool may have lost its
// last worker, so we add one; if none can be started and there is still no other, we withdraw it too. JDK: the recheck
// in execute.
std::optional<Refusal> Pool::confirm_queued(TaskId id, Task& task, StartResult& failure) {
  const Ctl ctl = ctl_.load();
  if (!accepts_tasks(ctl)) {
    task = withdraw(id);
    if (task) return refuse(task, RejectReason::shut_down);
  }
  if (ctl.count() != 0) return accepted;

  const StartResult start = add_helper(Bound::maximum);
  if (!start.failed()) return accepted;  // if it was refused, another has come, or the task has a taker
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

// A helper is a worker with no first task. JDK: addWorker(null, ...).
StartResult Pool::add_helper(Bound bound) {
  const Call call(*this, Operation::add_helper);
  Task none;
  return add_worker(none, bound);
}

// The worker is counted before its thread exists, so that callers who race cannot pass the bound together. If it is not
// added after all, the count is put back, and the caller keeps `first_task`. JDK: addWorker.
StartResult Pool::add_worker(Task& first_task, Bound bound) {
  if (!reserve_worker(first_task, bound)) return {StartResult::Kind::refused};
  const WorkerId id = platform::unique_number();
  report(event::Reserve{this, id, number_of(first_task)});
  StartResult start = start_worker(id, first_task);
  if (!start.added()) roll_back(id, start);
  return start;
}

// Raises the count if the state wants a worker and the count is below the bound. One swap covers the state and the
// count, so a worker cannot slip in behind a shutdown. Stale sizes only make a surplus worker, which leaves. A lost
// swap begins again with the state. JDK: the retry loop of addWorker.
bool Pool::reserve_worker(const Task& first_task, Bound bound) {
  for (;;) {
    const Ctl ctl = ctl_.load();
    if (!wants_worker(ctl, first_task)) return false;
    const Sizes sizes = sizes_.load();
    const int maximum = admission_.most_workers(sizes);
    const int limit = std::min(bound == Bound::core ? sizes.core : maximum, Ctl::capacity);
    if (ctl.count() >= limit) return false;
    if (ctl_.swap_if_still(ctl, ctl.with_one_more())) return true;
  }
}

// In SHUTDOWN the queued tasks must still run, so a helper is wanted while there are any. From STOP on, no worker is.
bool Pool::wants_worker(Ctl ctl, const Task& first_task) const {
  if (first_task) return accepts_tasks(ctl);
  return ctl.is_running() || (ctl.state() == RunState::shutdown && !queue_->empty());
}

// No worker runs a task before it is registered, or shutdown_now could miss it. A C++ thread runs as soon as it is
// made, so it waits at a gate until then. JDK: the second half of addWorker.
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

// shutdown_now raises the state and interrupts under this lock, so it either finds this worker, or turns it away here.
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

// Gives up the place of a worker that was not added. JDK: addWorkerFailed.
void Pool::roll_back(WorkerId id, const StartResult& start) {
  ctl_.lower_count();
  report(event::RollBack{id, start.failed()});
  waiters_.worker_left();
  try_terminate();  // our reservation may have been all that held it up
}

// ---- Run a worker ----

// However its tasks end, a worker leaves through exit_worker, once. JDK: runWorker.
void Pool::run_worker(Worker& worker) {
  worker.lock.unlock();  // it was made held, so that it did not pass for idle
  admission_.on_workers_or_sizes_changed();
  exit_worker(worker, run_tasks(worker));
}

// Ends when get_task has retired the worker, or abruptly, and still counted, at the first task that throws.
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

// The worker holds its own lock while it runs a task, so whoever interrupts idle workers passes it by. Returns false if
// the task or a hook threw, which on_error has then been told. JDK: the body of that loop.
bool Pool::run_task(Worker& worker, Task& task) {
  if (!runner_.may_start(worker, task)) return true;  // it has waited too long, and is gone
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
  succeeded = runner_.run(worker, task);
  if (!origin.is_this_process()) end_forked_worker();  // the task forked, and this is the child
  return succeeded;
}

// A task starts interrupted from STOP on, and never before. Clearing comes first, because it may wipe out
// shutdown_now's interrupt; but shutdown_now raises the state before it interrupts, so the read that follows sees it.
// JDK: the test before beforeExecute.
void Pool::clear_interrupt_unless_stopping(Worker& worker) {
  worker.run.forget_interrupts();
  if (ctl_.load().has_reached(RunState::stop)) worker.run.raise_flag();
}

// ---- Get a task ----

// Waits for a task, or else lowers the count and returns an empty one. A worker leaves in four ways:
//
// 1. The pool is stopped.
// 2. It is shut down, and the queue is empty.
// 3. The count is above the maximum, which has been lowered.
// 4. Its last wait timed out, and the count is above core, or core workers may time out.
//
// The last worker does not leave in the third or the fourth way while it sees a task queued. An interrupt only makes it
// look at all this again. JDK: getTask.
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

// The count falls first, and only then do we look at the state and the queue. So a task or a shutdown that has just
// counted on this worker is seen here. JDK: processWorkerExit.
void Pool::exit_worker(Worker& worker, Exit exit) {
  if (exit == Exit::abrupt) {
    ctl_.lower_count();
    report(event::Retire{worker.id});
  }
  workers_.remove(worker);
  try_terminate();
  if (needs_replacement(exit)) recovery_.after_start(add_helper(Bound::maximum), "a worker was not replaced");
  admission_.on_workers_or_sizes_changed();
  waiters_.worker_left();
}

// Below STOP, we try to replace a worker if a task ended it, or if it leaves too few for core (unless core workers time
// out) or for the queue. JDK: the end of processWorkerExit.
bool Pool::needs_replacement(Exit exit) const {
  const Ctl ctl = ctl_.load();
  if (ctl.has_reached(RunState::stop)) return false;
  if (exit == Exit::abrupt) return true;
  // A task may have been queued between our last look at the queue and our leaving.
  return ctl.count() < sizes_.load().kept_when_idle() || (ctl.count() == 0 && !queue_->empty());
}

// ---- Shut down ----

// Later tasks are refused, and accepted ones still run, uninterrupted. With OwnTasks::may_submit the pool drains: it
// still accepts what its own tasks submit. Idle workers are woken after the state has risen, so each sees it. It does
// not wait. JDK: shutdown.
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

// Interrupts every worker, and hands back the queued tasks. The state rises first, so a task that is queued after we
// have emptied the queue is withdrawn by its own execute. It does not wait. JDK: shutdownNow, and drainQueue.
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
  workers_.stop_all_tokens();  // with no lock, since their callbacks are user code
  waiters_.state_or_sizes_changed();
  if (drain_failure) recovery_.after_failed_drain(drain_failure, unrun);
  admission_.on_tasks_removed(unrun);
  waiters_.handed_over(unrun.size());
  try_terminate();
  return unrun;
}

// The state never falls. It is a swap, since the count may change meanwhile. JDK: advanceRunState.
void Pool::advance_to(RunState state, OwnTasks own_tasks) {
  for (;;) {
    const Ctl ctl = ctl_.load();
    if (ctl.has_reached(state)) return;
    if (ctl_.swap_if_still(ctl, Ctl(state, ctl.count()))) break;
  }
  report(event::Advance{this, state, own_tasks == OwnTasks::may_submit});
}

// ---- Terminate ----

// Ends a pool that is out of work and has a count of 0. Of several callers, the one that wins the swap to TIDYING calls
// the hook. It must follow everything that can make termination possible: a shutdown, a lowered count, a task taken
// back. JDK: tryTerminate.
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
  hooks_.terminated();  // what it throws goes to on_error
  ctl_.store(Ctl(RunState::terminated, 0));
  report(event::Terminate{this});
  waiters_.pool_terminated();
}

// While the pool drains, a worker that came and went since we read ctl leaves the same word, but may have left a task
// in the queue. No worker can be registered, and so none can run a task, while we hold the lock.
bool Pool::tidy_after_drain(Ctl ctl) {
  const Lock lock(workers_.main_lock);
  return ctl_.load().word() == ctl.word() && is_out_of_work(ctl) && ctl_.swap_if_still(ctl, Ctl(RunState::tidying, 0));
}

// ---- Resize and prestart ----

// Changes all the settings, or none if they are invalid. Surplus workers leave by themselves, in get_task, so the idle
// ones are only woken. JDK: setCorePoolSize, setMaximumPoolSize, setKeepAliveTime and allowCoreThreadTimeOut.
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
  admission_.on_workers_or_sizes_changed();
  waiters_.state_or_sizes_changed();
}

// A raised core starts a worker for each queued task, up to the rise. JDK: the end of setCorePoolSize.
void Pool::start_workers_for_queued_tasks(int at_most) {
  if (admission_.grows_by_itself()) return;
  std::size_t wanted = std::min(static_cast<std::size_t>(at_most), queue_->size());
  while (wanted-- > 0 && !queue_->empty() && prestart_core_thread()) {
  }
}

// Adds an idle worker if the count is below core. JDK: prestartCoreThread.
bool Pool::prestart_core_thread() {
  const StartResult start = add_helper(Bound::core);
  recovery_.after_start(start, "the pool stays below its core size");
  return start.added();
}

// ---- Remove ----

// Follows every way in which a task leaves the queue unrun. That may empty the queue of a pool that is shutting down,
// behind the back of a worker that has just seen it occupied. JDK: the tryTerminate in remove and purge.
void Pool::on_tasks_removed(std::span<const Task> tasks) {
  admission_.on_tasks_removed(tasks);
  waiters_.tasks_left_queue();
  try_terminate();
}

// The queue gives a task to one taker only, so if this returns true, the task never runs. JDK: remove.
bool Pool::remove(TaskId id) { return drop(queue_->extract(id)); }

// Destroys a task that has just been taken from the queue. Returns false if it is empty.
bool Pool::drop(Task task) {
  if (!task) return false;
  report(event::Drop{number_of(task)});
  on_tasks_removed({&task, 1});
  waiters_.destroy_removed({&task, 1});
  return true;
}

// Destroys the queued tasks that match, with no lock held. JDK: purge.
void Pool::purge(TaskFilter matches) {
  std::vector<Task> tasks;
  const std::exception_ptr failure =
      extract_and_report<event::Drop>(tasks, [&] { queue_->extract_if(matches, tasks); });
  on_tasks_removed(tasks);
  waiters_.destroy_removed(tasks);
  if (failure) std::rethrow_exception(failure);
}

// For execute, to take its own task back. Returns an empty one if somebody else has it by now, or a user's container
// throws. JDK: remove.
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

// For a policy, to take the task that would run next. JDK: getQueue().poll(), which does not try to terminate, and so
// can hang a shutdown.
Task Pool::take_next() {
  Task task = queue_->extract_next();
  if (!task) return task;
  report(event::Drop{number_of(task)});
  on_tasks_removed({&task, 1});
  waiters_.handed_over(1);
  return task;
}

}  // namespace TPE_NAMESPACE::detail
