#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <stdexcept>
#include <utility>

#include "tpe/detail/compose/piece.h"
#include "tpe/detail/compose/scope_core.h"
#include "tpe/future.h"
#include "tpe/thread_pool_executor.h"

namespace TPE_NAMESPACE {

// What the failure of one piece of a scope's work means for the others.
enum class OnFailure {
  cancel_the_rest,  // and `join` rethrows it. Later failures go to on_error.
  keep_going,       // it is that piece's own, and goes to on_error if its future is destroyed unread
};

// Work that does not outlive this object. Every member is thread-safe, and the pool may be destroyed first. The scope
// always cancels with an interrupt.
class TaskScope {
 public:
  // `limit` is the most pieces that may be unfinished. One below 1 throws std::invalid_argument.
  explicit TaskScope(ThreadPoolExecutor& pool, int limit = unlimited, OnFailure on_failure = OnFailure::cancel_the_rest)
      : core_(std::make_shared<detail::ScopeCore>(detail::PoolRef(pool), checked(limit),
                                                  on_failure == OnFailure::keep_going)) {}
  TaskScope(const TaskScope&) = delete;
  TaskScope& operator=(const TaskScope&) = delete;

  // Cancels what is left, and waits until that has stopped. So none of the scope's own tasks may destroy it.
  ~TaskScope() { core_->end(); }

  // If the callable returns a future, the piece lasts until that is done, and the result is that one's. At the limit,
  // it first runs or waits for other pieces; a task of the scope runs the new piece itself instead. It throws what the
  // pool's policy does, or RejectedExecution once the scope is closed, and then the callable does not run.
  template <detail::Callable F>
  Future<detail::ResultOfPiece<F>> submit(F&& callable, Priority priority = {}) {
    auto piece = make_piece(std::forward<F>(callable));
    const std::shared_ptr<detail::FutureCore> future = piece;
    core_->submit(piece->member, future, piece->prepare(future, core_->heritage, priority));
    return Future<detail::ResultOfPiece<F>>(std::move(piece));
  }

  // Returns nothing, and destroys the callable, at the limit, once the scope is closed, or if the pool refuses.
  template <detail::Callable F>
  std::optional<Future<detail::ResultOfPiece<F>>> try_submit(F&& callable, Priority priority = {}) {
    auto piece = make_piece(std::forward<F>(callable));
    const std::shared_ptr<detail::FutureCore> future = piece;
    if (!core_->try_submit(piece->member, future, piece->prepare(future, core_->heritage, priority)))
      return std::nullopt;
    return Future<detail::ResultOfPiece<F>>(std::move(piece));
  }

  // Makes work that is under way a piece, even past the limit. A closed scope cancels it. If this throws, the future is
  // left as it was.
  template <class T>
  Future<T> adopt(Future<T>&& future) {
    detail::FutureAccess::require_valid(future);
    auto piece = std::make_shared<detail::InScope<T, detail::Forwarding<T>>>();
    core_->enter(detail::FutureAccess::core(future));
    const std::shared_ptr<detail::FutureCore> work = detail::FutureAccess::release(std::move(future));
    core_->adopt(piece->member, piece, work->id());
    piece->forward(work);
    return Future<T>(std::move(piece));
  }

  // This only says what is wrong.
  template <class T>
  Future<T> adopt(const Future<T>& /*future*/) {
    static_assert(detail::never<T>, "tpe: adopt consumes its future: write adopt(std::move(future))");
    return {};
  }

  // Waits for every piece, and runs those that have not started. Then it rethrows the first failure, or throws
  // Cancelled if the pool has dropped a piece. If the caller is interrupted, it cancels the scope, waits, and throws
  // Interrupted.
  void join() { core_->join(); }

  // The same as a future, which holds no thread. Cancelling it cancels the scope.
  [[nodiscard]] Future<void> join_async() { return core_->join_async(); }

  // From now on only the scope's own tasks may submit. After `grace` it cancels what is left, and waits until that has
  // stopped, ignoring interrupts. Returns whether everything had finished in time.
  bool close(Duration grace) { return core_->close(grace); }

  // Does not wait. What is submitted afterwards is cancelled at once.
  void cancel() noexcept { core_->cancel(); }

  [[nodiscard]] std::size_t unfinished() const { return core_->unfinished(); }

 private:
  static std::size_t checked(int limit) {
    if (limit < 1) throw std::invalid_argument("tpe: the limit of a scope must be at least 1");
    return static_cast<std::size_t>(limit);
  }

  template <class F>
  static auto make_piece(F&& callable) {
    detail::refuse_if_empty(callable);
    return std::make_shared<detail::InScope<detail::ResultOfPiece<F>, detail::Piece<F>>>(std::in_place,
                                                                                         std::forward<F>(callable));
  }

  const std::shared_ptr<detail::ScopeCore> core_;
};

}  // namespace TPE_NAMESPACE
