// One function for each kind of event: first its rules, then what it adds to the facts.
#include "model/composition/judge.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "model/composition/graph.h"

namespace tpe::model::composition {
namespace {

using enum Property;

class Judge {
 public:
  explicit Judge(const Program& program) : program_(program), graph_(program) {}

  void take(const Event& event) {
    work_ = event.work;
    graph_.now = event.time;
    switch (event.what) {
      case Happening::stepped: return stepped(event.verb);
      case Happening::refused: return refused();
      case Happening::made: return made();
      case Happening::offered: return (void)facts().endings.insert(event.ending);
      case Happening::cancel_won: return cancel_won();
      case Happening::began: return began(event.number);
      case Happening::saw_interrupt: return saw_interrupt();
      case Happening::ended: return ended(event.ending);
      case Happening::captures_gone: return captures_gone();
      case Happening::observed: return observed(event.ending);
      case Happening::not_done: return not_done();
      case Happening::reported: return failure_taken(event.ending.origin);
      case Happening::rounds_alive: return rounds_alive(event.number);
      case Happening::joined: return joined(event.ending);
      case Happening::closed: return closed(event.number != 0);
      case Happening::scope_gone: return scope_is_empty();
      case Happening::shut_out: return shut_out();
      case Happening::timers_pending: return timers_pending(event.number);
      case Happening::at_rest: return for_each_work(&Judge::at_rest);
      case Happening::threads: return (void)(threads_ = event.number);
      case Happening::tasks_queued: return tasks_queued(event.number);
      case Happening::most_threads: return most_threads(event.number);
      case Happening::quiet: return quiet(event.number);
      case Happening::over: return over(event.number);
    }
  }

  Verdict verdict;

 private:
  // ---- The main thread ----

  void stepped(Verb verb) {
    graph_.note(latest_verb_ = verb);
    if (verb == Verb::make) facts().begun_at = graph_.now;
    if (verb == Verb::cancel || verb == Verb::interrupt) facts().was_cancel_tried = true;
    if (verb == Verb::interrupt) facts().was_interrupt_tried = true;
  }

  void refused() {
    facts().was_refused = true;
    judge_rejection();
    if (program_[work_].maker == Maker::scoped) refused_by_scope();
  }

  void made() {
    facts().made_at = graph_.now;
    if (program_[work_].maker == Maker::scoped) admitted_by_scope();
  }

  void cancel_won() {
    require(!facts().is_cancelled, composed_future_settles, "only one cancel wins");
    facts().is_cancelled = true;
    facts().is_interrupted = latest_verb_ == Verb::interrupt;
  }

  void not_done() {
    require(program_.setup.lacks_threads, composed_future_settles,
            "a future is done once its inputs and its time come");
  }

  // ---- A body ----

  void began(int request) {
    const bool is_series = program_[work_].maker == Maker::series;
    require_if(is_series && facts().runs_begun > 0, !facts().is_running(), series_keeps_its_rhythm,
               "the runs of a series do not overlap");
    require_if(!is_series, facts().runs_begun == 0, composed_future_settles, "a body runs at most once");
    require(!facts().are_captures_gone, future_done_after_task, "a body does not begin without its captures");
    require_if(graph_.carries_context(work_), request == work_, context_is_its_own,
               "a body runs in the context of the call that asked for it");
    if (program_[work_].is_in_strand()) began_in_strand();
    ++facts().runs_begun;
  }

  void saw_interrupt() {
    require(graph_.may_be_interrupted(work_), interrupt_is_its_own,
            "a body is interrupted only by a cancel of its own, or from above it, or when its thread is to stop");
  }

  void ended(Ending ending) {
    ++facts().runs_ended;
    facts().endings.insert(ending);
    if (ending.how == How::failure) ++facts().failures;
  }

  void captures_gone() {
    require(!facts().is_running(), future_done_after_task, "a callable lives until its body has ended");
    facts().are_captures_gone = true;
  }

  // Under caller-runs, each round may run inside the call of the one before.
  void rounds_alive(int rounds) {
    require_if(program_.setup.policy != Policy::caller_runs, rounds <= most_rounds_alive, done_work_holds_no_memory,
               "a loop lets go of the rounds in its middle");
  }

  // ---- A future that is done ----

  void observed(Ending ending) {
    facts().is_observed = true;
    if (ending.how == How::rejected) judge_rejection();
    const Maker maker = program_[work_].maker;
    const bool is_explained = graph_.may_end_as(work_).contains(ending);
    require_if(maker == Maker::within, is_explained, time_limit_is_kept,
               "work with a limit keeps its outcome until the limit has passed");
    require_if(maker == Maker::share, is_explained, shared_outcome_reaches_all,
               "a branch ends as its source did, whatever becomes of another branch");
    require(is_explained, composed_future_settles,
            "a future ends as its body or its input did, or as a cancel or the pool's refusal explains");
    for (const int beneath : graph_.waited_for_by(work_)) {
      require(graph_[beneath].are_captures_gone, future_done_after_task,
              "a future is done only when the captures of its work, and of the work beneath it, are gone");
    }
    if (ending.how == How::failure) failure_taken(ending.origin);
  }

  void judge_rejection() {
    require_if(is_serial_server(), false, saturation_is_exact, "a caller that waits for each task is never rejected");
  }

  void failure_taken(int origin) {
    Facts& of_origin = graph_[origin];
    const bool is_from_promise = program_[origin].maker == Maker::promise;
    const int most = (is_from_promise ? 1 : of_origin.failures) * graph_.most_takers_of_failure(origin);
    require(++of_origin.failures_taken <= most, error_is_never_lost, "a failure is read or reported only once");
  }

  // ---- The scope and the strand ----

  // A piece has not finished while it has its captures. Once the scope is cancelled, it takes any number, to cancel
  // them.
  void admitted_by_scope() {
    const auto is_unfinished = [this](int work) {
      return program_[work].has_body() && !graph_[work].are_captures_gone;
    };
    const int limit = program_.setup.scope_limit;
    require_if(limit > 0 && is_unfinished(work_), std::ranges::count_if(members(), is_unfinished) <= limit,
               scope_keeps_its_limit, "a scope takes a piece from outside only while it has room");
  }

  void refused_by_scope() {
    const auto may_be_unfinished = [this](int work) {
      return !graph_[work].is_observed || program_[work].body == Body::submits_to_scope;
    };
    const int limit = program_.setup.scope_limit;
    const auto has_subtask = [this](int work) { return program_[work].body == Body::submits_to_scope; };
    const bool may_be_full =
        limit > 0 &&
        std::ranges::count_if(members(), may_be_unfinished) + std::ranges::count_if(members(), has_subtask) >= limit;
    require_if(!graph_.pool_may_refuse() && !graph_.has_done(Verb::close_scope),
               program_[work_].hops_last && may_be_full, scope_keeps_its_limit,
               "only try_submit is refused for want of room, and a piece whose future is done takes none");
  }

  void joined(Ending ending) {
    scope_is_empty();
    const auto explains = [&](int work) { return graph_.may_end_as(work).contains(ending); };
    const bool is_explained = ending.how == How::cancelled || std::ranges::any_of(members(), explains);
    require_if(ending.how != How::value, graph_.scope_may_have_failed() && is_explained, first_failure_stops_the_rest,
               "a join throws only what a piece has failed with");
    require_if(graph_.scope_must_have_failed(), ending.how != How::value, first_failure_stops_the_rest,
               "a join throws if a piece has failed");
    if (ending.how == How::failure && !std::exchange(has_join_failed_, true)) failure_taken(ending.origin);
  }

  void closed(bool was_in_time) {
    scope_is_empty();
    require(was_in_time || graph_.has_grace_passed(), scope_closes_gracefully,
            "close gives up only once its grace has passed");
  }

  void shut_out() {
    require(false, scope_closes_gracefully, "a scope that is closing still takes the work of its own tasks");
  }

  void scope_is_empty() {
    for (const int member : members()) {
      for (const int beneath : graph_.waited_for_by(member)) {
        require(graph_[beneath].are_captures_gone, scope_outlives_its_work,
                "a join, a close and the destructor return only when all the scope's work has stopped");
      }
    }
  }

  // The captures of a task that is cancelled before its turn go on the canceller's thread.
  void began_in_strand() {
    for (const int other : graph_.made_so_far(&Work::is_in_strand)) {
      const Facts& its = graph_[other];
      const bool is_over = its.are_captures_gone || (its.runs_begun == 0 && graph_.may_be_cancelled(other));
      require_if(other != work_, other < work_ ? is_over : its.runs_begun == 0, strand_keeps_order,
                 "a strand begins a task only when those before it are over");
    }
  }

  [[nodiscard]] std::vector<int> members() const { return graph_.made_so_far(&Work::is_in_scope); }

  // ---- At rest ----

  void at_rest() {
    const bool is_asleep = facts().is_running() && program_[work_].body == Body::sleeps;
    require_if(graph_.must_be_interrupted(work_) && facts().runs_begun > 0, !is_asleep, cancel_reaches_work_beneath,
               "at rest, a cancel with an interrupt has woken the body that it reaches");
    const bool goes_on = !graph_.may_be_cancelled(work_) && !graph_.has_done(Verb::destroy_scheduler) &&
                         !graph_.has_done(Verb::destroy_pool);
    require_if(program_[work_].maker == Maker::series && goes_on && facts().failures > 0,
               facts().failures_taken == facts().failures, series_outlives_errors,
               "at rest, each failure of a series has gone to on_error");
  }

  void timers_pending(int timers) {
    const bool has_limit = std::ranges::count(program_.works, Maker::within, &Work::maker) > 0;
    require(timers <= graph_.most_timers_pending(), has_limit ? time_limit_is_kept : done_work_holds_no_memory,
            "a timer that is done, or a limit that was not reached, is no longer pending");
  }

  void tasks_queued(int tasks) {
    const Setup& setup = program_.setup;
    require_if(setup.is_server() && tasks > 0 && !setup.lacks_threads, threads_ >= setup.server_threads(),
               growth_follows_demand, "at rest, no task waits while the pool could grow");
  }

  // A strand's turn goes on for a moment after its last task.
  void most_threads(int threads) {
    require_if(is_serial_server() && graph_.made_so_far(&Work::is_in_strand).empty() && threads > 0 &&
                   !program_.setup.has_slow_hook,
               threads == 1, saturation_is_exact, "a caller that waits for each task gets one thread");
  }

  // With no thread to be had, tasks may stay queued until the pool is closed.
  void quiet(int futures_alive) {
    if (!program_.setup.lacks_threads) over(futures_alive);
  }

  void over(int futures_alive) {
    require(futures_alive == 0, done_work_holds_no_memory, "work that is done, and dropped, holds no memory");
    for_each_work(&Judge::nothing_is_left);
  }

  void nothing_is_left() {
    const Maker maker = program_[work_].maker;
    require_if(program_[work_].has_body(), facts().are_captures_gone, done_work_holds_no_memory,
               "in the end every capture is gone");
    require_if(maker == Maker::on_done, facts().runs_ended == 1, composed_future_settles, "a callback is called");
    const bool is_watched = (program_.setup.reports_errors() || maker == Maker::scoped) &&
                            graph_.stems_from_pool(work_) && maker != Maker::series &&
                            !graph_.has_done(Verb::destroy_pool);
    require_if(is_watched && facts().failures > 0 && !graph_.may_lose_failure(work_), facts().failures_taken > 0,
               error_is_never_lost, "a failure that nobody reads goes to on_error");
  }

  // ---- Means ----

  [[nodiscard]] bool is_serial_server() const {
    return program_.setup.is_server() && !program_.setup.lacks_threads && graph_.has_one_task_at_a_time() &&
           !graph_.has_done(Verb::destroy_scheduler);
  }

  Facts& facts() { return graph_[work_]; }

  void for_each_work(void (Judge::*rules)()) {
    for (work_ = 0; work_ < std::ssize(program_.works); ++work_) (this->*rules)();
  }

  void require(bool holds, Property property, std::string_view rule) {
    verdict.tested.set(static_cast<std::size_t>(property));
    if (!holds && !verdict.violation) verdict.violation = Violation{property, rule, work_};
  }

  void require_if(bool premise, bool holds, Property property, std::string_view rule) {
    if (premise) require(holds, property, rule);
  }

  const Program& program_;
  Graph graph_;
  int work_ = nothing;
  Verb latest_verb_ = Verb::rest;
  int threads_ = 0;
  bool has_join_failed_ = false;  // each later one throws the same
};

}  // namespace

Verdict judge(const Program& program, std::span<const Event> history) {
  Judge judge(program);
  for (const Event& event : history) judge.take(event);
  return judge.verdict;
}

}  // namespace tpe::model::composition
