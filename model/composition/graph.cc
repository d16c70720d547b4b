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

}  // namespace

// ---- What a future may end as ----

std::set<Ending> Graph::may_end_as(int work) const {
  const Work& made = program_[work];
  if ((*this)[work].is_cancelled) return {cancelled};
  std::set<Ending> endings = made.maker == series ? std::set<Ending>() : (*this)[work].endings;
  if (may_be_cancelled(work)) endings.insert(cancelled);
  if (may_still_need_the_pool(work)) endings.merge(endings_of_a_lost_task(work));
  if (is_among(made.maker, {then, loop, coroutine}) && !made.inputs.empty()) {
    for (const Ending& passed_on : may_end_as(made.inputs[0])) {
      if (passed_on.how != How::value) endings.insert(passed_on);
    }
  }
  return endings;
}

bool Graph::may_still_need_the_pool(int work) const {
  const Work& made = program_[work];
  if (is_among(made.maker, {promise, on_done})) return false;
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
  if (is_over || setup.expires || loses_its_timer) endings.insert(cancelled);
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
  return is_among(made.maker, {then, loop, when_all}) || (made.maker == coroutine && !made.hops_first);
}

std::vector<int> Graph::waited_for_by(int work) const {
  const Maker maker = program_[work].maker;
  const bool outlives_its_future =
      is_among(maker, {promise, on_done, handler}) || (maker == coroutine_lambda && may_be_cancelled(work));
  std::vector<int> all;
  if (!outlives_its_future) all.push_back(work);
  if (!waits_for_its_inputs(work)) return all;
  for (const int input : program_[work].inputs) std::ranges::copy(waited_for_by(input), std::back_inserter(all));
  return all;
}

// A promise passes no cancel on, so neither does the work that on_done makes.
bool Graph::is_on_it_or_a_consumer(int work, bool Facts::* fact) const {
  if ((*this)[work].*fact) return true;
  const int consumer = consumer_of(work);
  return consumer != nothing && program_[consumer].maker != on_done && is_on_it_or_a_consumer(consumer, fact);
}

bool Graph::may_be_cancelled(int work) const { return is_on_it_or_a_consumer(work, &Facts::was_cancel_tried); }

// Under caller-runs a body may be on the scheduler's thread, which its destructor interrupts.
bool Graph::may_be_interrupted(int work) const {
  const bool is_thread_stopped =
      has_done(Verb::shutdown_now) || (has_done(Verb::destroy_scheduler) && program_.setup.policy != Policy::abort) ||
      (has_done(Verb::destroy_scheduler) && is_among(program_[work].maker, {coroutine, on_done}));
  const bool can_be = !is_among(program_[work].maker, {on_done, handler});
  return is_thread_stopped || (can_be && is_on_it_or_a_consumer(work, &Facts::was_interrupt_tried));
}

// An earlier cancel with no interrupt stops a later one. So does a scheduler's destructor, for a series.
bool Graph::must_be_interrupted(int work) const {
  const Maker maker = program_[work].maker;
  if (is_among(maker, {on_done, handler, coroutine_lambda})) return false;
  if (maker == series && has_done(Verb::destroy_scheduler)) return false;
  for (;;) {
    if ((*this)[work].was_cancel_tried) return (*this)[work].is_interrupted;
    work = consumer_of(work);
    if (work == nothing || !waits_for_its_inputs(work)) return false;
  }
}

// ---- What comes from the pool's options ----

bool Graph::stems_from_pool(int work) const {
  const Work& made = program_[work];
  if ((*this)[work].was_refused || is_among(made.maker, {promise, on_done, handler})) return false;
  return made.maker != coroutine || made.hops_first || made.inputs.empty() || stems_from_pool(made.inputs[0]);
}

// A submitted task that get_or_run takes skips its wrapper.
bool Graph::carries_context(int work) const {
  const Work& made = program_[work];
  if (!program_.setup.decorates || has_done(Verb::destroy_pool)) return false;
  if (is_among(made.maker, {submit, coroutine_lambda}) && has_done(Verb::get_or_run)) return false;
  return made.maker == handler || stems_from_pool(made.maker == on_done ? made.inputs[0] : work);
}

// Each chain is waited for before the next begins, and nothing in it has two tasks.
bool Graph::has_one_task_at_a_time() const {
  bool is_chain_open = false;
  for (const auto& [verb, work] : program_.steps) {
    if (verb == Verb::get) is_chain_open = false;
    if (is_among(verb, {Verb::get, Verb::rest, Verb::pause})) continue;
    if (verb != Verb::make) return false;
    const Work& made = program_[work];
    if (!is_among(made.maker, {submit, timer, then, coroutine}) || made.body > Body::sleeps) return false;
    if (made.inputs.empty() ? is_chain_open : made.hops_first) return false;
    is_chain_open = true;
  }
  return true;
}

}  // namespace tpe::model::composition
