#pragma once

#include <memory>
#include <utility>

#include "tpe/detail/compose/piece.h"
#include "tpe/detail/compose/strand_core.h"
#include "tpe/future.h"
#include "tpe/thread_pool_executor.h"

namespace TPE_NAMESPACE {

// Runs its tasks on a pool in order and one at a time, and holds no worker while it has none. A task that throws does
// not stop the next, and one that returns a future holds the strand until that is done.
//
// Every member is thread-safe, and copies are the same strand. Destroying it neither waits nor cancels, and the pool
// may be destroyed first. Only a call that wakes an idle strand meets the pool's policy. If that throws, so does the
// call, and then the task does not run.
class Strand {
 public:
  explicit Strand(ThreadPoolExecutor& pool) : core_(std::make_shared<detail::StrandCore>(detail::PoolRef(pool))) {}

  // It has no moves of its own, so that none is ever empty.
  Strand(const Strand&) = default;
  Strand& operator=(const Strand&) = default;

  // An exception goes to on_error.
  template <detail::Callable F>
  void execute(F&& callable) const {
    if constexpr (detail::is_future<detail::ResultOf<F>>) {
      (void)add_piece(std::forward<F>(callable), detail::Claim::none);
    } else {
      Task task(std::forward<F>(callable));
      core_->execute(task);
    }
  }

  // If the callable returns a future, the result is that one's. get_or_run only waits for it, and does not run it.
  template <detail::Callable F>
  Future<detail::ResultOfPiece<F>> submit(F&& callable) const {  // NOLINT(modernize-use-nodiscard)
    return Future<detail::ResultOfPiece<F>>(add_piece(std::forward<F>(callable), detail::Claim::by_future));
  }

 private:
  template <class F>
  auto add_piece(F&& callable, detail::Claim claim) const {
    detail::refuse_if_empty(callable);
    auto piece = std::make_shared<detail::InStrand<detail::Piece<F>>>(core_, claim, std::forward<F>(callable));
    Task task = piece->prepare(piece, core_->heritage, Priority());
    core_->submit(task);
    return piece;
  }

  std::shared_ptr<detail::StrandCore> core_;
};

}  // namespace TPE_NAMESPACE
