#include "tpe/detail/compose/continuation.h"

#include <exception>

namespace TPE_NAMESPACE::detail {
namespace {

constexpr int rounds_always_kept = 8;

Continuation* as_round(const FutureCore& future) {
  return future.driver() == nullptr ? nullptr : future.driver()->as_round_of_loop();
}

}  // namespace

void Continuation::on_awaited_done(FutureCore* done) noexcept {
  switch (awaiting_) {
    case Awaiting::input:
      if (!done->has_result()) break;
      awaiting_ = Awaiting::job;
      return start_job(pool_, own().id());
    case Awaiting::job:
      // Even if the job was cancelled: that cancel must reach the work that the callable has started.
      if (returned) return follow_or_pass_up();
      break;
    case Awaiting::returned_future: return on_returned_future_done(*done);
  }
  finish_like(done);
}

// A round that does not yet know that it is a later one follows the next, and passes up the one after that.
void Continuation::follow_or_pass_up() noexcept {
  Continuation* const next_round = as_round(*returned);
  if (next_round != nullptr && is_later_round_.load() && own().refuse_cancels()) {
    has_passed_up_ = true;
    return own().finish_and_keep_captures();
  }
  if (next_round != nullptr) next_round->is_later_round_.store(true);
  awaiting_ = Awaiting::returned_future;
  follow(std::shared_ptr(returned));
}

// A cancel that `round` has refused is still ours, and `follow` passes it on.
void Continuation::take_over_from(Continuation& round) noexcept {
  own().inherit({.error_sink = round.own().heritage().error_sink});
  const std::shared_ptr<FutureCore> rounds_future = std::exchange(returned, std::move(round.returned));
  std::shared_ptr<Continuation> later_rounds = std::move(round.kept_);
  keep_rounds(round.share(round));
  keep_rounds(std::move(later_rounds));
  follow_or_pass_up();
}

// A list is no longer than the first rounds, and one more for each callable in the program.
void Continuation::keep_rounds(std::shared_ptr<Continuation> newest) noexcept {
  if (!newest) return;
  keep_rounds(std::move(newest->kept_));
  let_go_of_round_like(*newest);
  newest->kept_ = std::move(kept_);
  kept_ = std::move(newest);
  ++rounds_kept_;
}

void Continuation::let_go_of_round_like(const Continuation& round) noexcept {
  std::shared_ptr<Continuation>* link = &kept_;
  for (int place = rounds_kept_; place > rounds_always_kept; --place, link = &(*link)->kept_) {
    if ((*link)->type_of_callable() != round.type_of_callable()) continue;
    const std::shared_ptr<Continuation> older = std::move(*link);
    *link = std::move(older->kept_);
    --rounds_kept_;
    return older->own().destroy_captures();
  }
}

void Continuation::on_returned_future_done(FutureCore& done) noexcept {
  Continuation* const round = as_round(done);
  if (round != nullptr && round->has_passed_up_) return take_over_from(*round);
  try {
    if (done.has_result()) keep_result_of_returned_future();
  } catch (...) {  // from the result's move constructor
    return own().finish(std::current_exception());
  }
  finish_like(&done);
}

void Continuation::drop_later_rounds() noexcept {
  if (returned) std::exchange(returned, nullptr)->discard_outcome();
  while (const std::shared_ptr<Continuation> newest = std::move(kept_)) {
    kept_ = std::move(newest->kept_);
    newest->own().destroy_captures();
  }
}

// ---- on_done ----

DoneCall::DoneCall(FutureCore& future) : id_(future.id()) {
  if (future.is_done()) return;
  std::weak_ptr<const Decorator> decorator = future.heritage().decorator;
  if (decorator.expired()) decorator = PoolRef::of_this_thread().heritage().decorator;
  context_ = Context(decorator, id_);
}

void DoneCall::call() noexcept {
  const Busy busy;
  try {
    context_.run_in_any_case([this] { call_and_destroy_callback(); });
  } catch (...) {
    PoolRef::of_this_thread().report_error(id_, std::current_exception());
  }
}

}  // namespace TPE_NAMESPACE::detail
