// A piece is the work that a TaskScope or a Strand makes of a callable. It differs from a pool's submitted task in two
// ways: it carries its context itself, since it may run anywhere, and it lasts until a future that it returns is done.
#pragma once

#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "tpe/detail/compose/context.h"
#include "tpe/detail/compose/forwarder.h"
#include "tpe/detail/task/finally.h"
#include "tpe/errors.h"
#include "tpe/future.h"

namespace TPE_NAMESPACE::detail {

template <class T, class F>
class PlainPiece : public FutureState<T> {
 public:
  template <class Source>
  PlainPiece(std::in_place_t /*tag*/, Source&& callable) : callable_(std::in_place, std::forward<Source>(callable)) {}

  // The task that runs it, or cancels it if destroyed unrun.
  Task prepare(const std::shared_ptr<FutureCore>& self, const Heritage& heritage, Priority priority) {
    Task task = FutureCore::make_task(self, priority);
    this->inherit(heritage);
    if (!heritage.decorator.expired()) context_ = Context(heritage.decorator, task.id(), priority);
    return task;
  }

 protected:
  void call_and_keep_result() override {
    if (context_.empty()) return this->keep_result_of(*callable_);
    if (!context_.run([this] { call_in_context(); })) throw Cancelled();  // the wrapper has dropped it
  }

  void destroy_callable() noexcept override {
    destroy_as_sequel(callable_);
    if (!context_.empty()) context_ = {};
  }

 private:
  // The captures' destructors belong to the context too. As after any task, they may submit in its place.
  void call_in_context() {
    const Finally in_any_case([this] {
      [[maybe_unused]] const platform::Uncancellable uncancellable{};
      this->disown();
      destroy_as_sequel(callable_);
    });
    this->keep_result_of(*callable_);
  }

  std::optional<F> callable_;
  Context context_;
};

template <class T, class F>
class LastingPiece : public Forwarding<T, Unwrapping> {
 public:
  template <class Source>
  LastingPiece(std::in_place_t /*tag*/, Source&& callable) : callable_(std::in_place, std::forward<Source>(callable)) {}

  Task prepare(const std::shared_ptr<FutureCore>& /*self*/, const Heritage& heritage, Priority priority) {
    const auto start = std::make_shared<PlainPiece<void, Start>>(std::in_place, Start{this});
    Task task = start->prepare(start, heritage, priority);
    this->set_id(task.id());
    this->forward(start);
    return task;
  }

 protected:
  void call_and_keep_result() override {
    Future<T> future = detail::call(*callable_);
    FutureAccess::require_valid(future);
    this->returned = FutureAccess::release(std::move(future));
  }

  // Not before the returned future is done: a coroutine uses its captures until then.
  void destroy_callable() noexcept override { destroy_as_sequel(callable_); }

 private:
  struct Start {
    LastingPiece* piece;  // it is that task's listener, and so outlives it
    void operator()() const { piece->call_and_keep_result(); }
  };

  std::optional<F> callable_;
};

template <class F>
using ResultOfPiece = typename Unwrapped<ResultOf<F>>::Result;

template <class F>
using Piece = std::conditional_t<is_future<ResultOf<F>>, LastingPiece<ResultOfPiece<F>, std::decay_t<F>>,
                                 PlainPiece<ResultOfPiece<F>, std::decay_t<F>>>;

}  // namespace TPE_NAMESPACE::detail
