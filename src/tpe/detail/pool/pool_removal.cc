// Every way that a task leaves the queue other than to a worker. Each may empty the queue of a pool that is shutting
// down, behind the back of a worker that has just seen it occupied, and so each tries to terminate.
#include <utility>

#include "tpe/detail/pool/callout.h"
#include "tpe/detail/pool/pool.h"

namespace tpe::detail {
namespace {

// Returns the exception, if any. The tasks extracted before it are in `tasks` and must still be accounted for.
template <class Extract>
std::exception_ptr extract_and_report(Effect effect, std::vector<Task>& tasks, Extract extract) {
  std::exception_ptr failure;
  try {
    extract();
  } catch (...) {
    failure = std::current_exception();
  }
  for (const Task& task : tasks) report({.effect = effect, .task = number_of(task)});
  return failure;
}

}  // namespace

// Returns an empty task if it is no longer there to take.
Task Pool::withdraw(TaskId id) {
  Task task;
  try {
    task = queue_->extract(id);
  } catch (...) {  // from a TaskContainer. The task is still queued, so its execute must not throw.
    report_error(id, std::current_exception());
  }
  if (!task) return task;
  report({.effect = Effect::withdraw, .task = number_of(task)});
  after_removal();
  release(1);
  return task;
}

Task Pool::take_next() {
  Task task = queue_->extract_next();
  if (!task) return task;
  report({.effect = Effect::drop, .task = number_of(task)});
  after_removal();
  release(1);
  return task;
}

bool Pool::remove(TaskId id) {
  Task task = queue_->extract(id);
  return drop(task);
}

// Returns false if the task is empty.
bool Pool::drop(Task& task) {
  if (!task) return false;
  report({.effect = Effect::drop, .task = number_of(task)});
  dispose_of(task, 1);
  return true;
}

void Pool::purge(TaskFilter matches) {
  std::vector<Task> tasks;
  const std::exception_ptr failure =
      extract_and_report(Effect::drop, tasks, [&] { queue_->extract_if(matches, tasks); });
  dispose_of(tasks, tasks.size());
  if (failure) std::rethrow_exception(failure);
}

std::exception_ptr Pool::drain_into(std::vector<Task>& tasks) {
  std::exception_ptr failure = extract_and_report(Effect::drain, tasks, [&] { queue_->drain(tasks); });
  released_count_ += tasks.size();
  return failure;
}

// One by one, which needs no memory: the reason that no thread can be started may be that there is none.
void Pool::drop_orphans() {
  try {
    while (has_orphans()) {
      Task task = queue_->extract_next();
      drop(task);
    }
  } catch (...) {  // from a TaskContainer. Stopping is the only other way to let the pool end.
    report_error(TaskId(), std::current_exception());
    shutdown_now();
  }
}

void Pool::after_removal() {
  queue_->room().notify_all();
  try_terminate();
}

// The pool is not idle until the captures are gone.
template <class Tasks>
void Pool::dispose_of(Tasks& tasks, std::size_t count) {
  after_removal();
  Callout disposal(*this, Callout::Kind::disposal);
  disposal.unreleased_tasks = count;
  tasks = Tasks();
  release(disposal.unreleased_tasks);
}

// A destructor that waits for idleness must not wait for its own end.
void Pool::release_own_disposals() {
  for (Callout* own = Callout::find(*this, Callout::Kind::disposal); own != nullptr; own = own->next_match()) {
    release(std::exchange(own->unreleased_tasks, 0));
  }
}

void Pool::release(std::size_t count) {
  {
    const Lock lock(main_lock_);
    released_count_ += count;
  }
  announce_if_idle();
}

}  // namespace tpe::detail
