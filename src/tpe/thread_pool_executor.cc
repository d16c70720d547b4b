#include "tpe/thread_pool_executor.h"

#include "tpe/detail/pool/call.h"
#include "tpe/detail/pool/close.h"
#include "tpe/detail/pool/entry.h"
#include "tpe/detail/pool/pool.h"

namespace TPE_NAMESPACE {

using detail::Settings;

namespace {

TPE_OUT_OF_LINE void execute_on_stand_in(const detail::Pool& pool, Task& task) { stand_in_for(pool)->execute(task); }

detail::Ctl state_of(const detail::Pool& pool) {
  return pool.origin.is_this_process() ? pool.ctl() : detail::Ctl(RunState::terminated, 0);
}

}  // namespace

ThreadPoolExecutor::ThreadPoolExecutor(Options options) : pool_(std::make_shared<detail::Pool>(std::move(options))) {}

ThreadPoolExecutor::~ThreadPoolExecutor() {
  if (pool_->origin.is_this_process()) {
    pool_->drains_on_destruction ? detail::drain(*pool_) : detail::close(*pool_);
    pool_->backlog.tell(&detail::Backlog::on_pool_destroyed);
    pool_->pins.on_handle_destroyed(pool_);
  } else {
    std::construct_at(&pool_);  // lets go of it without destroying it: its tasks are the parent's
  }
}

inline std::shared_ptr<detail::Pool> ThreadPoolExecutor::pool() const {
  if (is_usable(*pool_)) return pool_;
  return stand_in_for(*pool_);
}

void ThreadPoolExecutor::execute(Task task) {
  detail::Pool& pool = *pool_;
  if (!is_usable(pool)) return execute_on_stand_in(pool, task);
  const detail::Pins::Pin pin(pool.pins, is_in_task_of(pool));
  decorate_and_execute(pool, task);
}

void ThreadPoolExecutor::execute(Task task, Priority priority) {
  detail::TaskAccess::set_priority(task, priority);
  execute(std::move(task));
}

bool ThreadPoolExecutor::try_execute(Task&& task) { return decorate_and_try_to_execute(*pool(), task); }

bool ThreadPoolExecutor::await_idle(Duration timeout) { return pool()->waiters().await_idle(timeout); }

void ThreadPoolExecutor::shutdown() { pool()->shutdown(); }
std::vector<Task> ThreadPoolExecutor::shutdown_now() { return detail::shutdown_now(*pool()); }
bool ThreadPoolExecutor::await_termination(Duration timeout) { return pool()->waiters().await_termination(timeout); }
void ThreadPoolExecutor::close() { detail::close(*pool()); }
std::vector<Task> ThreadPoolExecutor::close(Duration grace) { return detail::close(*pool(), grace); }

void ThreadPoolExecutor::drain() { detail::drain(*pool()); }

bool ThreadPoolExecutor::running_in_this_thread() const { return pool()->threads().is_own_thread(); }
bool ThreadPoolExecutor::is_shutdown() const { return !state_of(*pool_).is_running(); }
bool ThreadPoolExecutor::is_terminated() const { return state_of(*pool_).has_reached(RunState::terminated); }

bool ThreadPoolExecutor::is_terminating() const {
  const detail::Ctl ctl = state_of(*pool_);
  return !ctl.is_running() && !ctl.has_reached(RunState::terminated);
}

int ThreadPoolExecutor::core_pool_size() const { return pool_->settings().sizes.core; }
int ThreadPoolExecutor::maximum_pool_size() const { return pool_->settings().sizes.maximum; }
std::chrono::nanoseconds ThreadPoolExecutor::keep_alive() const { return pool_->settings().keep_alive.nanoseconds(); }
bool ThreadPoolExecutor::allows_core_thread_timeout() const { return pool_->settings().sizes.core_times_out; }

int ThreadPoolExecutor::queue_capacity() const { return pool_->queue_capacity(); }

void ThreadPoolExecutor::set_queue_capacity(int capacity) { pool()->set_queue_capacity(capacity); }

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

void ThreadPoolExecutor::set_thread_factory(ThreadFactory factory) {
  pool()->threads().set_factory(std::move(factory));
}

void ThreadPoolExecutor::set_rejection_policy(RejectionPolicy policy) {
  pool()->rejector().set_policy(std::move(policy));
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
void ThreadPoolExecutor::purge_cancelled() { pool()->purge(detail::FutureCore::has_nothing_to_run); }
Stats ThreadPoolExecutor::stats() const { return pool()->stats(); }

Metrics ThreadPoolExecutor::metrics() const {
  const auto pool = this->pool();
  Metrics metrics{.refused_count = pool->rejector().count() + pool->rejector().refusals_without_policy.load(),
                  .failed_count = pool->counts().by_futures.failed.load()};
  if (pool->server() != nullptr) pool->server()->add_to(metrics);
  return metrics;
}

}  // namespace TPE_NAMESPACE
