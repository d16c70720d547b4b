#include "tpe/detail/compose/coroutine.h"

#include "tpe/detail/compose/pool_ref.h"
#include "tpe/detail/compose/resumption.h"
#include "tpe/detail/task/errors.h"
#include "tpe/errors.h"

namespace TPE_NAMESPACE::detail {

std::weak_ptr<const Decorator> CoroutineDriver::meet(const Heritage& awaited) noexcept {
  own().inherit(PoolRef::of_this_thread().heritage());
  own().inherit(awaited);
  return own().heritage().decorator;
}

void CoroutineDriver::throw_if_cancelled() const {
  if (own().is_cancelled()) throw Cancelled();
}

// If the future was done already, this is where the coroutine meets its pool.
void CoroutineDriver::after_await(FutureCore& awaited) {
  own().inherit(awaited.heritage());
  if (awaited.failure()) awaited.share_sinks_with(own());
  if (own().is_cancelled()) own().pass_cancel_to(awaited, false);  // too late to stop it, but not to save its failure
  throw_if_cancelled();
}

void CoroutineDriver::keep_current_exception() {
  try {
    throw;
  } catch (const Cancelled&) {
    was_ended_by_cancel_ = true;
  } catch (...) {
    exception_ = current_error();
    (void)meet({});
  }
}

void CoroutineDriver::keep(std::unique_ptr<Keepsake>& keepsake) noexcept {
  const Lock lock(mutex_);
  if (has_ended_) return;
  keepsake->next = std::move(keepsakes_);
  keepsakes_ = std::move(keepsake);
}

void CoroutineDriver::end() noexcept {
  {
    std::unique_ptr<Keepsake> keepsakes;  // destroyed once the lock is released
    const Lock lock(mutex_);
    has_ended_ = true;
    keepsakes = std::move(keepsakes_);
  }
  if (!CoroutinePart::will_finish(*this)) finish();
}

void CoroutineDriver::finish() noexcept {
  (void)take_awaited();
  was_ended_by_cancel_ ? own().finish_as_cancelled() : own().finish(std::move(exception_));
}

}  // namespace TPE_NAMESPACE::detail
