#include "tpe/detail/pool/close.h"

#include "tpe/detail/pool/call.h"
#include "tpe/detail/pool/pool.h"

namespace TPE_NAMESPACE::detail {
namespace {

void await_termination_at_any_cost(Pool& pool) {
  const Call call(pool, Operation::close);
  Deadline never(forever);
  for (;;) {
    const StartResult start = pool.waiters().await_termination_or_failed_start(never);
    if (!start.failed()) return;
    pool.recovery().drop_unserved_tasks(start);
  }
}

}  // namespace

std::vector<Task> shutdown_now(Pool& pool) {
  pool.backlog.end_with(&Backlog::on_shutdown_now);
  return pool.shutdown_now();
}

void close(Pool& pool) {
  pool.shutdown();
  if (pool.threads().is_inside_pool()) return;
  await_termination_at_any_cost(pool);
  pool.threads().join_all();
  pool.backlog.end_with(&Backlog::on_close);
}

void drain(Pool& pool) {
  pool.shutdown(Pool::OwnTasks::may_submit);
  close(pool);
}

std::vector<Task> close(Pool& pool, Duration grace) {
  pool.shutdown();
  if (pool.threads().is_inside_pool()) return {};
  Deadline deadline(grace);
  pool.waiters().await_termination_or_failed_start(deadline);
  if (const std::shared_ptr<Backlog> backlog = pool.backlog.get()) backlog->await_empty(deadline);
  std::vector<Task> unrun = shutdown_now(pool);
  close(pool);
  return unrun;
}

}  // namespace TPE_NAMESPACE::detail
