#include "tpe/detail/compose/continuation.h"

#include <exception>

namespace TPE_NAMESPACE::detail {

void Continuation::on_awaited_done(FutureCore* done) noexcept {
  switch (awaiting_) {
    case Awaiting::input:
      if (!done->has_result()) break;
      awaiting_ = Awaiting::job;
      return start_job(pool_, own().id());
    case Awaiting::job:
      // Even if the job was cancelled: that cancel must reach the work that the callable has started.
      if (const std::shared_ptr<FutureCore> returned = returned_future()) {
        awaiting_ = Awaiting::returned_future;
        return follow(returned);
      }
      break;
    case Awaiting::returned_future: return on_returned_future_done(*done);
  }
  finish_like(done, pool_);
}

void Continuation::on_returned_future_done(FutureCore& done) noexcept {
  try {
    if (done.has_result()) keep_result_of_returned_future();
  } catch (...) {  // from the result's move constructor
    return fail(std::current_exception(), pool_);
  }
  finish_like(&done, pool_);
}

}  // namespace TPE_NAMESPACE::detail
