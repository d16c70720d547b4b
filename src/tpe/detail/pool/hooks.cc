#include "tpe/detail/pool/hooks.h"

#include <algorithm>
#include <cstdio>
#include <new>
#include <utility>

#include "tpe/detail/pool/user_code.h"
#include "tpe/detail/task/errors.h"
#include "tpe/detail/task/sequel.h"

namespace TPE_NAMESPACE::detail {
namespace {

std::exception_ptr thread_ended() {
  return Hooks::make_error([] { return "its thread was ended by pthread_exit or pthread_cancel"; });
}

std::string line_for(TaskId id, const std::exception_ptr& error) {
  std::string line = what(error);
  if (id != TaskId()) line = "task " + std::to_string(TaskAccess::number(id)) + " failed: " + line;
  if (!line.starts_with("tpe: ")) line = "tpe: " + line;
  std::ranges::replace_if(line, [](unsigned char character) { return character < ' '; }, ' ');
  return line;
}

// Returns its exception, if any.
template <class Hook, class... Arguments>
std::exception_ptr call_hook(const Pool* pool, const Hook& hook, const Arguments&... arguments) noexcept {
  try {
    const UserCode inside(pool, UserCode::Kind::hook);
    if (hook) hook(arguments...);
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace

void print_error(TaskId id, const std::exception_ptr& error) {
  try {
    (void)std::fprintf(stderr, "%s\n", line_for(id, error).c_str());
  } catch (const std::bad_alloc&) {
    (void)std::fprintf(stderr, "%s\n", what(error));
  }
}

LastingHooks::LastingHooks(const Pool& pool, Options& options)
    : pool_(&pool),
      on_error_(options.on_error ? std::move(options.on_error) : print_error),
      on_thread_start_(std::move(options.on_thread_start)),
      on_thread_stop_(std::move(options.on_thread_stop)) {}

// If on_error itself throws, there is nobody left to tell.
void LastingHooks::report_error(TaskId id, const std::exception_ptr& error) const noexcept {
  const Busy busy;
  (void)call_hook(pool_, on_error_, id, error);
}

std::exception_ptr LastingHooks::thread_start() const noexcept { return call_hook(pool_, on_thread_start_); }

void LastingHooks::thread_stop() const noexcept {
  if (const std::exception_ptr error = call_hook(pool_, on_thread_stop_)) report_error(TaskId(), error);
}

Hooks::Hooks(const Pool& pool, Options& options)
    : pool_(pool),
      before_execute_(std::move(options.before_execute)),
      after_execute_(std::move(options.after_execute)),
      terminated_(std::move(options.terminated)),
      lasting_(std::make_shared<const LastingHooks>(pool, options)) {}

bool Hooks::run(Task& task) const {
  bool has_started = false;
  std::exception_ptr failure;
  try {
    if (!surrounds_tasks_) {  // the usual way, with one test
      has_started = true;
      TaskAccess::closure(task).consume();
      return true;
    }
    if (!begin_run(task)) return true;
    has_started = true;
    TaskAccess::closure(task).consume();
    if (!after_execute_) return true;
  } catch (...) {
    failure = std::current_exception();
    if (!failure) {  // the thread is being unwound, and must go on unwinding
      end_run(task, has_started, thread_ended());
      throw;
    }
  }
  return end_run(task, has_started, failure);
}

// Returns false, and is finished with the task, if get_or_run has run it. The hooks are not to see it.
bool Hooks::begin_run(Task& task) const {
  if (FutureCore::was_run_by_waiter(task)) {
    TaskAccess::closure(task).consume();
    return false;
  }
  if (before_execute_) before_execute_(task);
  return true;
}

bool Hooks::end_run(Task& task, bool has_started, const std::exception_ptr& failure) const {
  if (failure && has_started) Run::current()->count(TaskAccess::number(task.id()), &Run::Counts::failed);
  const Busy busy;
  std::exception_ptr after_failure;
  try {
    if (has_started && after_execute_) after_execute_(task, failure);
  } catch (...) {
    after_failure = std::current_exception();
    if (!after_failure) {
      if (failure) report_error(task.id(), failure);
      report_error(task.id(), thread_ended());
      throw;
    }
  }
  if (failure) report_error(task.id(), failure);
  if (after_failure) report_error(task.id(), after_failure);
  task = Task();
  return !failure && !after_failure;
}

void Hooks::terminated() const noexcept {
  if (const std::exception_ptr error = call_hook(&pool_, terminated_)) report_error(TaskId(), error);
}

}  // namespace TPE_NAMESPACE::detail
