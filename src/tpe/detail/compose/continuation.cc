#include "tpe/detail/compose/continuation.h"

#include <exception>

namespace TPE_NAMESPACE::detail {
namespace {

constexpr int rounds_always_kept = 8;

Round* as_round(const FutureCore& future) {
  return future.driver() == nullptr ? nullptr : future.driver()->as_round_of_loop();
}

}  // namespace

void Continuation::on_awaited_done(FutureCore* done) noexcept {
  if (std::exchange(has_started_job_, true) || !done->has_result()) return finish_like(done);
  start_job(pool_, own().id());
}

// ---- Rounds ----

// Even if the job was cancelled, it goes on to the returned future: that cancel must reach the work which has started.
void Round::on_awaited_done(FutureCore* done) noexcept {
  if (follows_returned_future_) return on_returned_future_done(*done);
  if (returned) return follow_or_pass_up();
  Continuation::on_awaited_done(done);
}

// A round that does not yet know that it is a later one follows the next, and passes up the one after that.
void Round::follow_or_pass_up() noexcept {
  Round* const next_round = as_round(*returned);
  if (next_round != nullptr && is_later_round_.load() && own().refuse_cancels()) {
    has_passed_up_ = true;
    return own().finish_and_keep_captures();
  }
  if (next_round != nullptr) next_round->is_later_round_.store(true);
  follows_returned_future_ = true;
  follow(std::shared_ptr(returned));
}

// A cancel that `round` has refused is still ours, and `follow` passes it on.
void Round::take_over_from(Round& round) noexcept {
  own().inherit({.error_sink = round.own().heritage().error_sink});
  const std::shared_ptr<FutureCore> rounds_future = std::exchange(returned, std::move(round.returned));
  std::shared_ptr<Round> later_rounds = std::move(round.kept_);
  keep_rounds(round.share(round));
  keep_rounds(std::move(later_rounds));
  follow_or_pass_up();
}

// A list is no longer than the first rounds, and one more for each callable in the program.
void Round::keep_rounds(std::shared_ptr<Round> newest) noexcept {
  if (!newest) return;
  keep_rounds(std::move(newest->kept_));
  let_go_of_round_like(*newest);
  newest->kept_ = std::move(kept_);
  kept_ = std::move(newest);
  ++rounds_kept_;
}

void Round::let_go_of_round_like(const Round& round) noexcept {
  std::shared_ptr<Round>* link = &kept_;
  for (int place = rounds_kept_; place > rounds_always_kept; --place, link = &(*link)->kept_) {
    if ((*link)->type_of_callable() != round.type_of_callable()) continue;
    const std::shared_ptr<Round> older = std::move(*link);
    *link = std::move(older->kept_);
    --rounds_kept_;
    return older->own().destroy_captures();
  }
}

void Round::on_returned_future_done(FutureCore& done) noexcept {
  Round* const round = as_round(done);
  if (round != nullptr && round->has_passed_up_) return take_over_from(*round);
  try {
    if (done.has_result()) keep_result_of_returned_future();
  } catch (...) {  // from the result's move constructor
    return own().finish(std::current_exception());
  }
  finish_like(&done);
}

void Round::drop_later_rounds() noexcept {
  if (returned) std::exchange(returned, nullptr)->discard_outcome();
  while (const std::shared_ptr<Round> newest = std::move(kept_)) {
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
