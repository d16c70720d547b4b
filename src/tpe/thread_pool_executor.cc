#include "tpe/thread_pool_executor.h"

#include "tpe/detail/pool/pool.h"

namespace tpe {

using detail::Settings;

ThreadPoolExecutor::ThreadPoolExecutor(Options options) : pool_(std::make_shared<detail::Pool>(std::move(options))) {}

ThreadPoolExecutor::~ThreadPoolExecutor() { close(); }

void ThreadPoolExecutor::execute(Task task) { pool()->execute(task); }

void ThreadPoolExecutor::execute(Task task, Priority priority) {
  detail::TaskAccess::set_priority(task, priority);
  pool()->execute(task);
}

bool ThreadPoolExecutor::try_execute(Task&& task) { return !pool()->admit(task); }
bool ThreadPoolExecutor::await_idle(Duration timeout) { return pool()->await_idle(timeout); }

void ThreadPoolExecutor::shutdown() { pool()->shutdown(); }
std::vector<Task> ThreadPoolExecutor::shutdown_now() { return pool()->shutdown_now(); }
bool ThreadPoolExecutor::await_termination(Duration timeout) { return pool()->await_termination(timeout); }
void ThreadPoolExecutor::close() { pool()->close(); }
std::vector<Task> ThreadPoolExecutor::close(Duration grace) { return pool()->close(grace); }

bool ThreadPoolExecutor::is_shutdown() const { return !pool_->ctl().is_running(); }
bool ThreadPoolExecutor::is_terminated() const { return pool_->ctl().has_reached(RunState::terminated); }

bool ThreadPoolExecutor::is_terminating() const {
  const detail::Ctl ctl = pool_->ctl();
  return !ctl.is_running() && !ctl.has_reached(RunState::terminated);
}

int ThreadPoolExecutor::core_pool_size() const { return pool_->settings().sizes.core; }
int ThreadPoolExecutor::maximum_pool_size() const { return pool_->settings().sizes.maximum; }
std::chrono::nanoseconds ThreadPoolExecutor::keep_alive() const { return pool_->settings().keep_alive.nanoseconds(); }
bool ThreadPoolExecutor::allows_core_thread_timeout() const { return pool_->settings().sizes.core_times_out; }

void ThreadPoolExecutor::set_core_pool_size(int core) {
  pool()->reconfigure([core](Settings& settings) { settings.sizes.core = core; });
}

void ThreadPoolExecutor::set_maximum_pool_size(int maximum) {
  pool()->reconfigure([maximum](Settings& settings) { settings.sizes.maximum = maximum; });
}

void ThreadPoolExecutor::resize(int core, int maximum) {
  pool()->reconfigure([core, maximum](Settings& settings) {
    settings.sizes.core = core;
    settings.sizes.maximum = maximum;
  });
}

void ThreadPoolExecutor::set_keep_alive(Duration keep_alive) {
  pool()->reconfigure([keep_alive](Settings& settings) { settings.keep_alive = keep_alive; });
}

void ThreadPoolExecutor::allow_core_thread_timeout(bool allow) {
  pool()->reconfigure([allow](Settings& settings) { settings.sizes.core_times_out = allow; });
}

void ThreadPoolExecutor::set_thread_factory(ThreadFactory factory) { pool()->set_thread_factory(std::move(factory)); }

void ThreadPoolExecutor::set_rejection_policy(RejectionPolicy policy) {
  pool()->set_rejection_policy(std::move(policy));
}

bool ThreadPoolExecutor::prestart_core_thread() { return pool()->prestart_core_thread(); }

int ThreadPoolExecutor::prestart_all_core_threads() {
  const auto pool = this->pool();
  // Bounded, because core workers that time out as fast as we start them would keep us here for ever.
  const int core = pool->settings().sizes.core;
  int started = 0;
  while (started < core && pool->prestart_core_thread()) ++started;
  return started;
}

bool ThreadPoolExecutor::remove(TaskId id) { return pool()->remove(id); }
void ThreadPoolExecutor::purge_cancelled() { pool()->purge(detail::FutureCore::is_cancelled_task); }
Stats ThreadPoolExecutor::stats() const { return pool()->stats(); }

}  // namespace tpe
