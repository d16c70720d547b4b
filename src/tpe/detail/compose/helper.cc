#include "tpe/detail/compose/helper.h"

#include <new>
#include <utility>

#include "tpe/detail/future/callback.h"
#include "tpe/errors.h"
#include "tpe/future.h"
#include "tpe/this_task.h"

namespace TPE_NAMESPACE::detail {
namespace {

// The task would inherit the interrupt, and the caller is to consume nothing.
void run_unless_interrupted(FutureCore& future) {
  if (future.is_done()) return;
  if (this_task::is_interrupted()) throw Interrupted();
  future.run_if_unstarted();
}

}  // namespace

void help_until_done(const std::shared_ptr<FutureCore>& future) {
  if (future->driver() != nullptr) return std::make_shared<Helper>(future)->work_until_done();
  run_unless_interrupted(*future);
  Deadline never(forever);
  future->await(never, OnInterrupt::throw_interrupted);
}

void Helper::offer(std::shared_ptr<FutureCore> future) noexcept {
  try {
    const Lock lock(mutex_);
    offers_.push_back(std::move(future));
  } catch (const std::bad_alloc&) {
    return;
  }
  goal_->changed().notify_all();
}

std::shared_ptr<FutureCore> Helper::take_offer() {
  const Lock lock(mutex_);
  if (offers_.empty()) return nullptr;
  std::shared_ptr<FutureCore> newest = std::move(offers_.back());
  offers_.pop_back();
  return newest;
}

void Helper::work_until_done() {
  Deadline never(forever);
  for (std::shared_ptr<FutureCore> next = goal_; !goal_->is_done();) {
    next->driver() != nullptr ? next->driver()->accept_help(shared_from_this()) : run_unless_interrupted(*next);
    Callback::call_deferred_until_done(*goal_);
    const auto has_news = [&] { return goal_->is_done() || (next = take_offer()) != nullptr; };
    goal_->changed().await(has_news, never, OnInterrupt::throw_interrupted);
  }
}

}  // namespace TPE_NAMESPACE::detail
