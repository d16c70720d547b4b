#include "model/composition/graph.h"

#include <algorithm>
#include <initializer_list>

namespace tpe::model::composition {
namespace {

using enum Maker;

constexpr Ending cancelled{How::cancelled};
constexpr Ending rejected{How::rejected};

template <class Enum>
bool is_among(Enum value, std::initializer_list<Enum> list) {
  return std::ranges::find(list, value) != list.end();
}

bool uses_timer(const Work& work) {
  return is_among(work.maker, {timer, series}) || (work.maker == coroutine && work.inputs.empty()) ||
         (work.maker == coroutine_lambda && !work.hops_first);
}

bool passes_cancels_on(const Work& work) { return !is_among(work.maker, {on_done, share}); }

}  // namespace

// ---- What a future may end as ----

std::set<Ending> Graph::may_end_as(int work) const {
  const Work& made = program_[work];
  if ((*this)[work].is_cancelled) return {cancelled};
  if ((*this)[work].was_refused && is_among(made.maker, {scoped, within})) return {rejected};
  std::set<Ending> endings = made.maker == series ? std::set<Ending>() : (*this)[work].endings;
  if (may_be_cancelled(work)) endings.insert(cancelled);
  if (may_still_need_the_pool(work)) endings.merge(endings_of_a_lost_task(work));
  if (made.maker == within && has_limit_passed((*this)[work].begun_at)) endings.insert({How::timed_out});
  if (!is_among(made.maker, {then, loop, coroutine, collect}) && !made.passes_input_on()) return endings;
  for (const int input : made.inputs) {
    for (const Ending& passed_on : may_end_as(input)) {
      if (passed_on.how != How::value || made.passes_input_on()) endings.insert(passed_on);
    }
  }
  return endings;
}

bool Graph::may_still_need_the_pool(int work) const {
  const Work& made = program_[work];
  if (!made.has_body() || made.maker == on_done) return false;
  if (made.maker == series) return is_shut_down() || has_done(Verb::destroy_scheduler) || (*this)[work].was_refused;
  if (made.maker == coroutine && made.hops_last) return true;
  if (made.maker == coroutine && !made.hops_first && !made.inputs.empty()) return false;
  return (*this)[work].runs_begun == 0;
}

std::set<Ending> Graph::endings_of_a_lost_task(int work) const {
  const Setup& setup = program_.setup;
  const bool is_over = has_done(Verb::shutdown_now) || has_done(Verb::destroy_pool);
  std::set<Ending> endings;
  if (program_[work].maker == handler) {
    if (is_over || has_done(Verb::drain)) endings.insert(cancelled);
    return endings;
  }
  const bool may_be_full = setup.is_small() && !(setup.is_server() && has_one_task_at_a_time());
  if (may_be_full || is_shut_down() || setup.lacks_threads) {
    if (is_among(setup.policy, {Policy::abort, Policy::block})) endings.insert(rejected);
    if (is_among(setup.policy, {Policy::discard, Policy::discard_oldest})) endings.insert(cancelled);
    if (setup.policy == Policy::caller_runs && is_shut_down()) endings.insert(cancelled);
  }
  if (setup.lacks_threads && (setup.policy == Policy::discard_oldest || uses_timer(program_[work]))) {
    endings.insert(rejected);
  }
  const bool loses_its_timer = uses_timer(program_[work]) && has_done(Verb::destroy_scheduler);
  const bool is_dropped_by_strand = program_[work].is_in_strand() && is_shut_down();
  const bool has_no_future_to_tell = program_[work].maker == strand_execute && endings.contains(rejected);
  if (is_over || setup.expires || loses_its_timer || is_dropped_by_strand || has_no_future_to_tell)
    endings.insert(cancelled);
  return endings;
}

bool Graph::is_shut_down() const {
  return std::ranges::any_of(std::initializer_list{Verb::shutdown, Verb::shutdown_now, Verb::drain, Verb::destroy_pool},
                             [this](Verb verb) { return has_done(verb); });
}

// ---- How far a cancel reaches ----

int Graph::consumer_of(int work) const {
  for (int other = work + 1; other < std::ssize(program_.works); ++other) {
    if (std::ranges::count(program_[other].inputs, work) > 0) return other;
  }
  return nothing;
}

// The loser of a when_any goes on by itself, and so does the input of a coroutine whose first hop fails.
bool Graph::waits_for_its_inputs(int work) const {
  const Work& made = program_[work];
  if ((*this)[work].was_refused) return false;
  return is_among(made.maker, {then, loop, when_all, collect, adopt, within}) ||
         (made.maker == coroutine && !made.hops_first);
}

std::vector<int> Graph::waited_for_by(int work) const {
  const Maker maker = program_[work].maker;
  const bool outlives_its_future = !program_[work].has_body() || is_among(maker, {on_done, handler, strand_execute}) ||
                                   (maker == coroutine_lambda && may_be_cancelled(work));
  std::vector<int> all;
  if (!outlives_its_future) all.push_back(work);
  if (!waits_for_its_inputs(work)) return all;
  for (const int input : program_[work].inputs) std::ranges::copy(waited_for_by(input), std::back_inserter(all));
  return all;
}

// A promise passes no cancel on, so neither does the work that on_done makes. Nor does a shared future.
bool Graph::is_on_it_or_a_consumer(int work, bool Facts::* fact) const {
  if ((*this)[work].*fact) return true;
  const int consumer = consumer_of(work);
  return consumer != nothing && passes_cancels_on(program_[consumer]) && is_on_it_or_a_consumer(consumer, fact);
}

bool Graph::may_be_cancelled_by_hand(int work) const { return is_on_it_or_a_consumer(work, &Facts::was_cancel_tried); }

// Under caller-runs a body may be on the scheduler's thread, which its destructor interrupts.
bool Graph::may_be_interrupted(int work) const {
  const bool is_thread_stopped =
      has_done(Verb::shutdown_now) || (has_done(Verb::destroy_scheduler) && program_.setup.policy != Policy::abort) ||
      (has_done(Verb::destroy_scheduler) && is_among(program_[work].maker, {coroutine, on_done}));
  const bool can_be = !is_among(program_[work].maker, {on_done, handler, strand_execute});
  return is_thread_stopped ||
         (can_be && (is_on_it_or_a_consumer(work, &Facts::was_interrupt_tried) || may_be_called_off(work)));
}

// An earlier cancel with no interrupt stops a later one. So does a scheduler's destructor, for a series.
bool Graph::must_be_interrupted(int work) const {
  const Maker maker = program_[work].maker;
  if (is_among(maker, {on_done, handler, coroutine_lambda, strand_execute})) return false;
  if (must_be_called_off(work)) return true;
  if (maker == series && has_done(Verb::destroy_scheduler)) return false;
  for (;;) {
    if ((*this)[work].was_cancel_tried) return (*this)[work].is_interrupted;
    work = consumer_of(work);
    if (work == nothing || !waits_for_its_inputs(work)) return false;
  }
}

// ---- Structured work ----

std::vector<int> Graph::made_so_far(bool (Work::*is_wanted)() const) const {
  std::vector<int> works;
  for (int work = 0; work < std::ssize(program_.works); ++work) {
    if ((program_[work].*is_wanted)() && (*this)[work].begun_at && !(*this)[work].was_refused) works.push_back(work);
  }
  return works;
}

// For a reason of its own or beneath it. Being called off from above takes such a reason elsewhere.
bool Graph::may_have_no_result(int work) const {
  const Work& made = program_[work];
  const Facts& facts = (*this)[work];
  const auto is_no_value = [](const Ending& ending) { return ending.how != How::value; };
  const bool needs_pool = may_still_need_the_pool(work) || made.body == Body::submits_to_scope;
  if (facts.was_refused || facts.was_cancel_tried || std::ranges::any_of(facts.endings, is_no_value)) return true;
  if (needs_pool && !endings_of_a_lost_task(work).empty()) return true;
  if (made.maker == within && (has_limit_passed(facts.begun_at) || has_done(Verb::destroy_scheduler))) return true;
  return std::ranges::any_of(made.inputs, [this](int input) { return may_have_no_result(input); });
}

bool Graph::has_failed_by_itself(int work) const {
  const bool is_its_body_all = is_among(program_[work].maker, {submit, scoped}) && !program_[work].hops_first;
  return is_its_body_all && (*this)[work].failures > 0 && (*this)[work].are_captures_gone &&
         !may_be_cancelled_by_hand(work);
}

bool Graph::has_limit_passed(const std::optional<Time>& since) const { return since && now >= *since + time_limit; }

bool Graph::has_grace_passed() const {
  return has_done(Verb::close_scope) && now >= verbs_.at(Verb::close_scope) + grace;
}

bool Graph::scope_may_have_failed() const {
  return !program_.setup.scope_keeps_going &&
         std::ranges::any_of(made_so_far(&Work::is_in_scope), [this](int work) { return may_have_no_result(work); });
}

bool Graph::scope_must_have_failed() const {
  const auto is_unopposed_failure = [this](int work) {
    return has_failed_by_itself(work) && consumer_of(work) == nothing;
  };
  const bool is_cancelled =
      has_done(Verb::cancel_scope) || has_done(Verb::close_scope) || has_done(Verb::destroy_scope);
  return !program_.setup.scope_keeps_going && !is_cancelled &&
         std::ranges::any_of(made_so_far(&Work::is_in_scope), is_unopposed_failure);
}

bool Graph::may_be_called_off(int work) const {
  if (program_[work].is_in_scope() && (*this)[work].begun_at) {
    const bool is_too_late = has_done(Verb::close_scope) && *(*this)[work].begun_at >= verbs_.at(Verb::close_scope);
    if (has_done(Verb::cancel_scope) || has_done(Verb::destroy_scope) || has_grace_passed() || is_too_late) return true;
    if (scope_may_have_failed()) return true;
  }
  const int consumer = consumer_of(work);
  if (consumer == nothing || !(*this)[consumer].begun_at || !passes_cancels_on(program_[consumer])) return false;
  const Work& above = program_[consumer];
  if (above.maker == within && (has_limit_passed((*this)[consumer].begun_at) || has_done(Verb::destroy_scheduler)))
    return true;
  const auto may_fail_it = [&](int input) {
    return input != work && (may_have_no_result(input) || (has_scope_beneath(input) && may_scope_cancel()));
  };
  return (above.maker == collect && std::ranges::any_of(above.inputs, may_fail_it)) || may_be_called_off(consumer);
}

bool Graph::has_scope_beneath(int work) const {
  return program_[work].is_in_scope() ||
         std::ranges::any_of(program_[work].inputs, [this](int input) { return has_scope_beneath(input); });
}

bool Graph::may_scope_cancel() const {
  return has_done(Verb::cancel_scope) || has_done(Verb::destroy_scope) || has_done(Verb::close_scope) ||
         scope_may_have_failed();
}

bool Graph::must_be_called_off(int work) const {
  if (may_cancel_be_held_up()) return false;
  if (program_[work].is_in_scope() && (has_done(Verb::cancel_scope) || scope_must_have_failed())) return true;
  const int consumer = consumer_of(work);
  if (consumer == nothing || !(*this)[consumer].made_at || !waits_for_its_inputs(consumer)) return false;
  const Work& above = program_[consumer];
  if (above.maker == within && has_limit_passed((*this)[consumer].made_at)) return true;
  const auto has_failed = [this](int input) { return has_failed_by_itself(input); };
  if (above.maker == collect && !may_be_cancelled_by_hand(consumer) && std::ranges::any_of(above.inputs, has_failed))
    return true;
  return must_be_called_off(consumer);
}

// By user code that one cancel sets off on its thread, before the next.
bool Graph::may_cancel_be_held_up() const {
  const auto may_be_slow = [](const Work& work) {
    return work.has_slow_capture || work.maker == on_done || work.is_in_strand();
  };
  return is_among(program_.setup.policy, {Policy::caller_runs, Policy::block}) ||
         std::ranges::any_of(program_.works, may_be_slow);
}

bool Graph::pool_may_refuse() const {
  return program_.setup.is_small() || program_.setup.lacks_threads || is_shut_down();
}

int Graph::most_timers_pending() const {
  int timers = 0;
  for (int work = 0; work < std::ssize(program_.works); ++work) {
    const bool is_open_limit = program_[work].maker == within && !(*this)[work].is_observed;
    if ((*this)[work].begun_at && (uses_timer(program_[work]) || is_open_limit)) ++timers;
  }
  return timers;
}

int Graph::most_takers_of_failure(int work) const {
  int takers = 1;
  for (; work != nothing && !program_.setup.scope_keeps_going; work = consumer_of(work)) {
    if (program_[work].is_in_scope()) ++takers;
  }
  return takers;
}

// A cancel by hand gives up the outcome. The cancelled branch of a shared future may have read it.
bool Graph::may_lose_failure(int work) const {
  for (; work != nothing; work = consumer_of(work)) {
    if ((*this)[work].was_cancel_tried || (program_[work].maker == share && may_be_cancelled(work))) return true;
    if (program_[work].maker == on_done) return false;
  }
  return false;
}

// ---- What comes from the pool's options ----

bool Graph::stems_from_pool(int work) const {
  const Work& made = program_[work];
  if ((*this)[work].was_refused || is_among(made.maker, {promise, on_done, handler, strand_execute})) return false;
  if (is_among(made.maker, {within, share})) return stems_from_pool(made.inputs[0]);
  return made.maker != coroutine || made.hops_first || made.inputs.empty() || stems_from_pool(made.inputs[0]);
}

// A task of the pool's own `submit` skips its wrapper if a waiter runs it.
bool Graph::carries_context(int work) const {
  const Work& made = program_[work];
  if (!program_.setup.decorates || has_done(Verb::destroy_pool)) return false;
  const bool has_helper = has_done(Verb::get_or_run) || has_done(Verb::join) || program_.setup.scope_limit > 0;
  if (is_among(made.maker, {submit, coroutine_lambda}) && has_helper) return false;
  return is_among(made.maker, {handler, strand_execute}) ||
         stems_from_pool(made.maker == on_done ? made.inputs[0] : work);
}

// Each chain is waited for before the next begins, and nothing in it has two tasks.
bool Graph::has_one_task_at_a_time() const {
  bool is_chain_open = false;
  for (const auto& [verb, work] : program_.steps) {
    if (verb == Verb::get) is_chain_open = false;
    if (is_among(verb, {Verb::get, Verb::rest, Verb::pause})) continue;
    if (verb != Verb::make) return false;
    const Work& made = program_[work];
    const bool is_plain_piece = is_among(made.maker, {scoped, strand_submit}) && !made.hops_first && !made.hops_last;
    if (!(is_plain_piece || is_among(made.maker, {submit, timer, then, coroutine})) || made.body > Body::sleeps)
      return false;
    if (made.inputs.empty() ? is_chain_open : made.hops_first) return false;
    is_chain_open = true;
  }
  return true;
}

}  // namespace tpe::model::composition
