#include "tpe/detail/pool/entry.h"

#include <optional>

#include "tpe/detail/pool/server/decorate.h"
#include "tpe/detail/task/finally.h"

namespace TPE_NAMESPACE::detail {
namespace {

// A task that cannot be run is left for the pool to refuse.
bool decorates(Pool& pool, const Task& task) {
  return pool.server() != nullptr && pool.server()->decorates() && task &&
         TaskAccess::closure(task).is_of_this_library();
}

}  // namespace

std::shared_ptr<Pool> stand_in_for(const Pool& pool) {
  if (!pool.origin.is_this_library()) refuse_other_library("pool");
  auto stand_in = std::make_shared<Pool>(
      Options{.core_pool_size = 0, .maximum_pool_size = unlimited, .rejection_policy = Rejector::policy_after_fork()});
  stand_in->shutdown();
  return stand_in;
}

void decorate(Pool& pool, Task& task) {
  if (decorates(pool, task)) Decoration(task, *pool.server()->decorator());
}

bool try_to_execute(Pool& pool, Task& task) {
  const bool is_refused = pool.accept_or_refuse(task).has_value();
  if (!is_refused) return true;
  pool.rejector().refusals_without_policy.fetch_add(1);
  return false;
}

void decorate_and_execute(Pool& pool, Task& task) {
  decorate(pool, task);
  pool.execute(task);
}

bool decorate_and_try_to_execute(Pool& pool, Task& task) {
  std::optional<Decoration> decoration;
  if (decorates(pool, task)) decoration.emplace(task, *pool.server()->decorator());
  const Finally unless_accepted([&] {
    if (task && decoration) decoration->undo();
  });
  return try_to_execute(pool, task);
}

}  // namespace TPE_NAMESPACE::detail
