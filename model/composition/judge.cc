// One function for each kind of event: first its rules, then what it adds to the facts.
#include "model/composition/judge.h"

#include "model/composition/graph.h"

namespace tpe::model::composition {
namespace {

using enum Property;

class Judge {
 public:
  explicit Judge(const Program& program) : program_(program), graph_(program) {}

  void take(const Event& event) {
    work_ = event.work;
    switch (event.what) {
      case Happening::stepped: return stepped(event.verb);
      case Happening::refused: return refused();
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
    if (verb == Verb::cancel || verb == Verb::interrupt) facts().was_cancel_tried = true;
    if (verb == Verb::interrupt) facts().was_interrupt_tried = true;
  }

  void refused() {
    facts().was_refused = true;
    judge_rejection();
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
    if (ending.how == How::rejected) judge_rejection();
    require(graph_.may_end_as(work_).contains(ending), composed_future_settles,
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
    require(++of_origin.failures_taken <= (is_from_promise ? 1 : of_origin.failures), error_is_never_lost,
            "a failure is read or reported only once");
  }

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

  void tasks_queued(int tasks) {
    const Setup& setup = program_.setup;
    require_if(setup.is_server() && tasks > 0 && !setup.lacks_threads, threads_ >= setup.server_threads(),
               growth_follows_demand, "at rest, no task waits while the pool could grow");
  }

  void most_threads(int threads) {
    require_if(is_serial_server() && threads > 0 && !program_.setup.has_slow_hook, threads == 1, saturation_is_exact,
               "a caller that waits for each task gets one thread");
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
    require_if(maker != Maker::promise, facts().are_captures_gone, done_work_holds_no_memory,
               "in the end every capture is gone");
    require_if(maker == Maker::on_done, facts().runs_ended == 1, composed_future_settles, "a callback is called");
    const bool is_watched = program_.setup.reports_errors() && graph_.stems_from_pool(work_) &&
                            maker != Maker::series && !graph_.has_done(Verb::destroy_pool);
    require_if(is_watched && facts().failures > 0 && !graph_.may_be_cancelled(work_), facts().failures_taken == 1,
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
};

}  // namespace

Verdict judge(const Program& program, std::span<const Event> history) {
  Judge judge(program);
  for (const Event& event : history) judge.take(event);
  return judge.verdict;
}

}  // namespace tpe::model::composition
