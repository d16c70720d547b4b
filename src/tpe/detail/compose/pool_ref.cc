#include "tpe/detail/compose/pool_ref.h"

#include "tpe/detail/pool/entry.h"
#include "tpe/detail/pool/pool.h"

namespace TPE_NAMESPACE::detail {
namespace {

Heritage heritage_if_usable(Pool* pool) noexcept {
  return pool != nullptr && is_usable(*pool) && pool->server() != nullptr ? pool->server()->heritage() : Heritage();
}

}  // namespace

PoolRef PoolRef::of_this_thread() {
  PoolRef ref;
  const Worker* const worker = platform::thread_locals().worker;
  if (worker != nullptr && worker->running_task_of != nullptr) ref.pool_ = worker->running_task_of->weak_from_this();
  return ref;
}

std::shared_ptr<Pool> PoolRef::lock() const {
  std::shared_ptr<Pool> pool = pool_.lock();
  if (pool && !is_usable(*pool)) return stand_in_for(*pool);
  return pool;
}

std::shared_ptr<Pool> PoolRef::lock_if_usable() const noexcept {
  std::shared_ptr<Pool> pool = pool_.lock();
  return pool && is_usable(*pool) ? pool : nullptr;
}

bool PoolRef::is_shut_down_or_gone() const noexcept {
  const std::shared_ptr<Pool> pool = lock_if_usable();
  return !pool || !pool->ctl().is_running();
}

void PoolRef::report_error(TaskId id, const std::exception_ptr& error) const noexcept {
  const std::shared_ptr<Pool> pool = lock_if_usable();
  pool ? pool->hooks().report_error(id, error) : print_error(id, error);
}

std::shared_ptr<const ErrorSink> PoolRef::errors() const noexcept {
  const std::shared_ptr<Pool> pool = lock_if_usable();
  return pool ? pool->hooks().lasting() : nullptr;
}

Heritage PoolRef::heritage() const noexcept { return heritage_if_usable(pool_.lock().get()); }

Heritage PoolRef::heritage_of(const ThreadPoolExecutor& pool) noexcept { return heritage_if_usable(pool.pool_.get()); }

void PoolRef::wake_blocked_callers() const noexcept {
  if (const std::shared_ptr<Pool> pool = lock_if_usable()) pool->waiters().blocked_task_ended();
}

}  // namespace TPE_NAMESPACE::detail
