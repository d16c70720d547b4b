// The algorithm, in the order of a task's life: execute, add a worker, run it, get a task, exit, shut down, terminate.
// ctl.h describes the states. The `report` lines tell the checks what has just committed, and a port can leave them
// out.
#include "tpe/detail/pool/pool.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "tpe/detail/pool/call.h"
#include "tpe/detail/pool/callout.h"

namespace tpe::detail {
namespace {

using Holder = WorkerLock::Holder;

constexpr std::nullopt_t accepted = std::nullopt;

Refusal refuse(const Task& task, RejectReason reason, std::exception_ptr cause = nullptr) {
  report({.effect = Effect::reject, .task = number_of(task), .value = static_cast<int>(reason)});
  return {reason, std::move(cause)};
}

void interrupt_if_idle(Worker& worker) {
  if (!worker.lock.try_lock(Holder::interrupter)) return;
  worker.interrupt();
  worker.lock.unlock();
}

}  // namespace

// ---- Execute ----

void Pool::execute(Task& task) {
  std::optional<Refusal> refusal = admit(task);
  if (!refusal) return;
  Rejection rejection(*this, *std::move(refusal));
  (*count_rejection())(std::move(task), rejection);
}

std::optional<Refusal> Pool::admit(Task& task) {
  if (!task) throw std::invalid_argument("tpe: the task is empty or has already run");
  const Call call(task);
  // Other callers may have left tasks for a worker that we reserved and then could not start.
  Spawn failure;
  try {
    std::optional<Refusal> refusal = place(task, failure);
    announce_orphans(failure);
    return refusal;
  } catch (...) {
    announce_orphans(failure);
    throw;
  }
}

std::optional<Refusal> Pool::place(Task& task, Spawn& failure) {
  // 1. Below core, start a worker for it, even if others are idle.
  Ctl ctl = ctl_.load();
  if (ctl.count() < sizes_.load().core) {
    const Spawn spawn = add_worker(task, Bound::core);
    if (spawn.added()) return accepted;
    if (spawn.failed()) failure = spawn;
    ctl = ctl_.load();
  }

  // 2. Queue it.
  const TaskId id = task.id();
  if (ctl.is_running() && queue_->offer(task)) return confirm_queued(id, task, failure);

  // 3. Grow past core.
  const Spawn spawn = add_worker(task, Bound::maximum);
  if (spawn.added()) return accepted;

  // 4. Reject it.
  if (spawn.failed()) {
    failure = spawn;
    return refuse(task, RejectReason::no_thread, spawn.cause);
  }
  return refuse(task, ctl_.load().is_running() ? RejectReason::saturated : RejectReason::shut_down);
}

// Between our read of ctl and the offer, the pool may have shut down or lost its last worker.
std::optional<Refusal> Pool::confirm_queued(TaskId id, Task& task, Spawn& failure) {
  const Ctl ctl = ctl_.load();
  if (!ctl.is_running()) {
    task = withdraw(id);
    if (task) return refuse(task, RejectReason::shut_down);
  }
  if (ctl.count() != 0) return accepted;

  const Spawn spawn = add_helper(Bound::maximum);
  if (!spawn.failed()) return accepted;
  failure = spawn;
  if (ctl_.load().count() == 0) task = withdraw(id);
  if (task) return refuse(task, RejectReason::no_thread, spawn.cause);
  return accepted;
}

std::shared_ptr<const RejectionPolicy> Pool::count_rejection() {
  const Lock lock(policy_lock_);
  ++rejected_count_;
  return rejection_policy_;
}

// ---- Add a worker ----

// A helper is a worker with no first task.
Pool::Spawn Pool::add_helper(Bound bound) {
  const Call call(Operation::add_helper);
  Task none;
  return add_worker(none, bound);
}

// Moves from `first_task` only if the worker is added.
Pool::Spawn Pool::add_worker(Task& first_task, Bound bound) {
  if (!reserve_place(first_task, bound)) return {Spawn::Result::refused};
  const WorkerId id = platform::unique_number();
  report({.effect = Effect::reserve, .worker = id, .task = number_of(first_task)});
  Spawn spawn = start_worker(id, first_task);
  if (!spawn.added()) roll_back(id, spawn);
  return spawn;
}

bool Pool::reserve_place(const Task& first_task, Bound bound) {
  for (;;) {
    const Ctl ctl = ctl_.load();
    if (!wants_worker(ctl, first_task)) return false;
    const Sizes sizes = sizes_.load();
    const int limit = std::min(bound == Bound::core ? sizes.core : sizes.maximum, Ctl::capacity);
    if (ctl.count() >= limit) return false;
    if (ctl_.swap_if_still(ctl, ctl.with_one_more())) return true;
  }
}

bool Pool::wants_worker(Ctl ctl, const Task& first_task) const {
  return ctl.is_running() || (ctl.state() == RunState::shutdown && !first_task && !queue_->empty());
}

Pool::Spawn Pool::start_worker(WorkerId id, Task& first_task) {
  std::shared_ptr<Worker> worker;
  WorkerList entry;  // allocated now, so that registering cannot fail
  Thread thread;
  Spawn spawn{Spawn::Result::failed};
  try {
    worker = entry.emplace_back(std::make_shared<Worker>(id));
    thread = start_thread(worker);
  } catch (...) {
    spawn.cause = std::current_exception();
  }
  if (thread.joinable()) {
    spawn.result = register_worker(entry, thread, first_task) ? Spawn::Result::added : Spawn::Result::refused;
  }
  // A factory that failed may have started the thread all the same.
  if (worker) worker->decide_gate(spawn.added() ? Worker::Gate::open : Worker::Gate::turned_away);
  if (thread.joinable()) thread.join();
  return spawn;
}

Thread Pool::start_thread(const std::shared_ptr<Worker>& worker) {
  const std::shared_ptr<const ThreadFactory> factory = [this] {
    const Lock lock(main_lock_);
    return thread_factory_;
  }();
  const Callout callout(*this, Callout::Kind::hook);
  return (*factory)([worker, serial = serial_] { worker_main(*worker, serial); });
}

bool Pool::register_worker(WorkerList& entry, Thread& thread, Task& first_task) {
  const Lock lock(main_lock_);
  // A shutdown since the reservation is no reason to turn back, even with a first task: other callers may have queued
  // tasks because they saw this worker counted.
  if (ctl_.load().has_reached(RunState::stop)) return false;
  Worker& worker = *entry.front();
  report({.effect = Effect::register_, .worker = worker.id});
  if (first_task) ++first_task_count_;
  worker.first_task = std::move(first_task);
  worker.thread = std::move(thread);
  worker.pool = shared_from_this();
  worker.entry = entry.begin();
  workers_.splice(workers_.end(), entry);
  largest_pool_size_ = std::max(largest_pool_size_, workers_.size());
  return true;
}

void Pool::roll_back(WorkerId id, const Spawn& spawn) {
  ctl_.lower_count();
  report({.effect = Effect::roll_back, .worker = id, .value = spawn.failed() ? 1 : 0});
  queue_->room().notify_all();
  try_terminate();  // our reservation may have been all that held it up
}

// ---- Run a worker ----

void Pool::worker_main(Worker& worker, std::uint64_t pool_serial) {
  platform::thread_locals().worker_of = pool_serial;
  if (!worker.pass_gate()) return;
  const std::shared_ptr<Pool> pool = std::move(worker.pool);
  worker.lock.unlock();
  pool->exit_worker(worker, pool->run_worker(worker));
}

Pool::Exit Pool::run_worker(Worker& worker) {
  if (worker.first_task && !run_task(worker, worker.first_task)) return Exit::abrupt;
  try {
    while (Task task = get_task(worker)) {
      if (!run_task(worker, task)) return Exit::abrupt;
    }
    return Exit::retired;
  } catch (...) {  // from a TaskContainer
    report_error(TaskId(), std::current_exception());
    return Exit::abrupt;
  }
}

// Returns false if the task or a hook threw.
bool Pool::run_task(Worker& worker, Task& task) {
  while (!worker.lock.try_lock(Holder::task)) {
    const Lock wait_for_interrupter(main_lock_);  // which holds both locks, briefly
  }
  settle_interrupt(worker);
  bool succeeded = false;
  {
    const Run::Scope scope(worker.run);
    report({.effect = Effect::start, .worker = worker.id, .task = number_of(task)});
    succeeded = run_between_hooks(task);
    task = Task();
  }
  worker.lock.count_task_and_unlock();
  report({.effect = Effect::finish, .worker = worker.id, .value = succeeded ? 0 : 1});
  announce_if_idle();
  return succeeded;
}

// A task starts interrupted only at stop. Clearing comes first, because it may wipe out shutdown_now's interrupt; but
// shutdown_now raises the state before it interrupts, so the read that follows sees it.
void Pool::settle_interrupt(Worker& worker) {
  worker.run.forget_interrupts();
  if (ctl_.load().has_reached(RunState::stop)) worker.run.raise_flag();
}

bool Pool::run_between_hooks(Task& task) {
  const auto failure_of = [](auto step) -> std::exception_ptr {
    try {
      step();
      return nullptr;
    } catch (...) {
      return std::current_exception();
    }
  };
  std::exception_ptr failure;
  std::exception_ptr after_failure;
  if (before_execute_) failure = failure_of([&] { before_execute_(task); });
  if (!failure) {
    failure = failure_of([&] { TaskAccess::closure(task).consume(); });
    if (after_execute_) after_failure = failure_of([&] { after_execute_(task, failure); });
  }
  if (failure) report_error(task.id(), failure);
  if (after_failure) report_error(task.id(), after_failure);
  return !failure && !after_failure;
}

// ---- Get a task ----

// Returns an empty task once the worker has given up its place.
Task Pool::get_task(Worker& worker) {
  bool timed_out = false;
  for (;;) {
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

    if (Task task = queue_->take(worker.id, worker.run, may_time_out ? keep_alive_.load() : forever)) return task;
    timed_out = !worker.run.is_interrupted();
    if (timed_out) report({.effect = Effect::time_out, .worker = worker.id});
  }
  report({.effect = Effect::retire, .worker = worker.id});
  return {};
}

bool Pool::is_out_of_work(Ctl ctl) const {
  return ctl.has_reached(RunState::stop) || (!ctl.is_running() && queue_->empty());
}

// ---- Exit a worker ----

void Pool::exit_worker(Worker& worker, Exit exit) {
  if (exit == Exit::abrupt) {
    ctl_.lower_count();
    report({.effect = Effect::retire, .worker = worker.id});
  }
  Thread predecessor = deregister(worker);
  changed_.notify_all();
  try_terminate();
  if (needs_replacement(exit)) announce_orphans(add_helper(Bound::maximum));
  queue_->room().notify_all();
  // No thread can join itself, so each joins the one that left before it, and close joins the last.
  if (predecessor.joinable()) predecessor.join();
}

Thread Pool::deregister(Worker& worker) {
  const Lock lock(main_lock_);
  completed_by_retired_ += worker.lock.completed_tasks();
  workers_.erase(worker.entry);
  report({.effect = Effect::deregister, .worker = worker.id});
  return std::exchange(last_retired_, std::move(worker.thread));
}

bool Pool::needs_replacement(Exit exit) const {
  const Ctl ctl = ctl_.load();
  if (ctl.has_reached(RunState::stop)) return false;
  if (exit == Exit::abrupt) return true;
  // A task may have been queued between our last look at the queue and our leaving.
  return ctl.count() < sizes_.load().kept_when_idle() || (ctl.count() == 0 && !queue_->empty());
}

// ---- Shut down ----

void Pool::shutdown() {
  const Call call(Operation::shutdown);
  {
    const Lock lock(main_lock_);
    advance_to(RunState::shutdown);
    interrupt_idle_workers();
  }
  queue_->room().notify_all();
  rescue_orphans();
  try_terminate();
}

std::vector<Task> Pool::shutdown_now() {
  const Call call(Operation::shutdown_now);
  WorkerList interrupted;
  std::vector<Task> unrun;
  std::exception_ptr drain_failure;
  {
    const Lock lock(main_lock_);
    interrupted = workers_;
    advance_to(RunState::stop);
    for (const auto& worker : workers_) worker->interrupt();
    drain_failure = drain_into(unrun);
  }
  for (const auto& worker : interrupted) worker->run.request_stop();
  if (drain_failure) report_error(TaskId(), drain_failure);
  queue_->room().notify_all();
  announce_if_idle();
  try_terminate();
  return unrun;
}

void Pool::advance_to(RunState state) {
  for (;;) {
    const Ctl ctl = ctl_.load();
    if (ctl.has_reached(state)) return;
    if (ctl_.swap_if_still(ctl, Ctl(state, ctl.count()))) break;
  }
  report({.effect = Effect::advance, .value = static_cast<int>(state)});
}

void Pool::interrupt_idle_workers() {
  for (const auto& worker : workers_) interrupt_if_idle(*worker);
}

// Trying one is enough. If it is busy, it will look at the state by itself; either way it exits and passes this on.
void Pool::interrupt_one_idle_worker() {
  const Lock lock(main_lock_);
  if (!workers_.empty()) interrupt_if_idle(*workers_.front());
}

// ---- Terminate ----

// Called after everything that can make termination possible: a shutdown, a lowered count, a task taken back.
void Pool::try_terminate() {
  for (;;) {
    const Ctl ctl = ctl_.load();
    if (ctl.has_reached(RunState::tidying) || !is_out_of_work(ctl)) return;
    if (ctl.count() != 0) {
      interrupt_one_idle_worker();
      return;
    }
    if (ctl_.swap_if_still(ctl, Ctl(RunState::tidying, 0))) break;
  }
  report({.effect = Effect::tidy});
  terminate();
}

void Pool::terminate() {
  try {
    const Callout callout(*this, Callout::Kind::hook);
    if (terminated_) terminated_();
  } catch (...) {
    report_error(TaskId(), std::current_exception());
  }
  ctl_.store(Ctl(RunState::terminated, 0));
  report({.effect = Effect::terminate});
  changed_.notify_all();
}

}  // namespace tpe::detail
