#include "tpe/detail/pool/recovery.h"

#include <array>
#include <cstdio>
#include <new>
#include <string>
#include <utility>

#include "tpe/detail/pool/call.h"
#include "tpe/detail/pool/pool.h"
#include "tpe/detail/task/errors.h"

namespace TPE_NAMESPACE::detail {
namespace {

// Its text takes no memory.
class DrainOutOfMemory final : public std::bad_alloc {
 public:
  explicit DrainOutOfMemory(std::size_t destroyed) {
    (void)std::snprintf(text_.data(), text_.size(),
                        "tpe: %zu queued tasks were destroyed, since there was no memory to hand them back", destroyed);
  }
  [[nodiscard]] const char* what() const noexcept override { return text_.data(); }

 private:
  std::array<char, 112> text_{};
};

void reserve_as_many_as_fit(std::vector<Task>& tasks, std::size_t wanted) {
  for (; wanted > tasks.capacity(); wanted /= 2) {
    try {
      return tasks.reserve(wanted);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): try fewer
    }
  }
}

void drain_what_fits(WorkQueue& queue, std::vector<Task>& unrun) {
  reserve_as_many_as_fit(unrun, unrun.size() + queue.size());
  while (unrun.size() < unrun.capacity()) {
    Task task = queue.extract_next();
    if (!task) return;
    report(event::Drain{number_of(task)});
    unrun.push_back(std::move(task));
  }
}

}  // namespace

// ---- Telling on_error ----

void Recovery::note_failure(const StartResult& start, const char* consequence) noexcept {
  failed_starts_.fetch_add(1);
  if (!report_if_unserved(start) && consequence != nullptr) report_once(consequence, start.cause);
}

bool Recovery::report_if_unserved(const StartResult& start) noexcept {
  if (!has_unserved_tasks()) return false;
  if (is_news(Told::of_unserved_tasks)) report_failure(TaskId(), "queued tasks have no worker", start.cause);
  pool_.waiters().tasks_are_unserved();
  return true;
}

void Recovery::report_once(const char* consequence, const std::exception_ptr& cause) noexcept {
  if (is_news(Told::of_a_failure)) report_failure(TaskId(), consequence, cause);
}

// This also keeps an on_error that calls the pool from being told again, without end.
bool Recovery::is_news(Told news) noexcept {
  for (Told told = told_.load(); told < news;) {
    if (told_.compare_exchange_strong(told, news)) return true;
  }
  return false;
}

void Recovery::report_failure(TaskId id, const char* consequence, const std::exception_ptr& cause) noexcept {
  const auto message = [&] { return std::string("tpe: ") + consequence + ": " + describe_start_failure(cause); };
  pool_.hooks().report_error(id, Hooks::make_error(message));
}

// ---- Unserved tasks ----

bool Recovery::has_unserved_tasks() const {
  const Ctl ctl = pool_.ctl();
  return ctl.count() == 0 && !ctl.has_reached(RunState::stop) && !pool_.queue().empty();
}

void Recovery::serve_unserved_tasks() {
  if (has_unserved_tasks()) after_start(pool_.add_helper(Pool::Bound::maximum), nullptr);
}

void Recovery::serve_unserved_tasks_as_waiter() {
  if (!has_unserved_tasks()) return;
  const StartResult start = pool_.add_helper(Pool::Bound::maximum);
  if (start.failed()) report_if_unserved(start);
}

// One by one, which needs no memory: the reason that no thread can be started may be that there is none.
void Recovery::drop_unserved_tasks(const StartResult& failure) {
  report_failure(TaskId(), "close is dropping the queued tasks", failure.cause);
  try {
    while (has_unserved_tasks()) pool_.drop(pool_.queue().extract_next());
  } catch (...) {  // from a TaskContainer. Stopping is the only other way to let the pool end.
    pool_.hooks().report_error(TaskId(), current_error());
    pool_.shutdown_now();
  }
}

// ---- A worker with no thread ----

// The worker is still counted while its task goes back, so the pool cannot terminate in between.
void Recovery::retire_threadless(Worker& worker, const std::exception_ptr& cause) noexcept {
  report(event::GiveBack{worker.id});
  if (Task task = std::move(worker.first_task)) {
    if (!queue_again(task)) report_failure(task.id(), "the task is dropped", cause);
    pool_.waiters().destroy_removed({&task, 1});
  }
  pool_.exit_worker(worker, Pool::Exit::abrupt);
}

// The task was accepted, so a shutdown is no reason to refuse it. But a shutdown_now may have drained the queue
// already.
bool Recovery::queue_again(Task& task) {
  const Call call(pool_, task);
  const TaskId id = task.id();
  try {
    if (pool_.queue().offer(task) && pool_.ctl().has_reached(RunState::stop)) task = pool_.withdraw(id);
  } catch (...) {  // from a TaskContainer, or for want of memory
    pool_.hooks().report_error(id, std::current_exception());
  }
  if (task) report(event::Reject{number_of(task), RejectReason::no_thread});
  return !task;
}

// ---- A drain with no memory ----

// Any other exception is a TaskContainer's, and what it will not give up stays queued.
void Recovery::after_failed_drain(const std::exception_ptr& failure, std::vector<Task>& unrun) noexcept {
  std::size_t destroyed = 0;
  try {
    try {
      std::rethrow_exception(failure);
    } catch (const std::bad_alloc&) {
      drain_what_fits(pool_.queue(), unrun);
    }
    while (pool_.drop(pool_.queue().extract_next())) ++destroyed;
  } catch (...) {
    pool_.hooks().report_error(TaskId(), std::current_exception());
  }
  if (destroyed > 0) pool_.hooks().report_error(TaskId(), std::make_exception_ptr(DrainOutOfMemory(destroyed)));
}

}  // namespace TPE_NAMESPACE::detail
