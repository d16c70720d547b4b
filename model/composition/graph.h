// What follows from a program's graph, and from what has happened so far: above all, what each future may end as.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "model/composition/history.h"

namespace tpe::model::composition {

// Of one piece of work, so far.
struct Facts {
  std::set<Ending> endings;  // of its body, or offered to its promise
  int runs_begun = 0;
  int runs_ended = 0;
  int failures = 0;              // of its body
  int failures_taken = 0;        // read from a future, or given to on_error
  std::optional<Time> begun_at;  // the call that makes it
  std::optional<Time> made_at;   // and that call's return
  bool was_refused = false;
  bool is_observed = false;
  bool are_captures_gone = false;
  bool was_cancel_tried = false;
  bool was_interrupt_tried = false;
  bool is_cancelled = false;    // the first cancel to win
  bool is_interrupted = false;  // and it had an interrupt

  [[nodiscard]] bool is_running() const { return runs_begun > runs_ended; }
};

class Graph {
 public:
  explicit Graph(const Program& program) : program_(program), facts_(program.works.size()) {}

  Facts& operator[](int work) { return facts_.at(static_cast<std::size_t>(work)); }
  const Facts& operator[](int work) const { return facts_.at(static_cast<std::size_t>(work)); }

  void note(Verb verb) { verbs_.emplace(verb, now); }
  [[nodiscard]] bool has_done(Verb verb) const { return verbs_.contains(verb); }

  [[nodiscard]] std::set<Ending> may_end_as(int work) const;

  // The work itself, and all beneath it that must have stopped before its future is done.
  [[nodiscard]] std::vector<int> waited_for_by(int work) const;

  [[nodiscard]] bool may_be_cancelled(int work) const {
    return may_be_cancelled_by_hand(work) || may_be_called_off(work);
  }
  [[nodiscard]] bool may_be_cancelled_by_hand(int work) const;
  [[nodiscard]] bool may_be_interrupted(int work) const;
  [[nodiscard]] bool must_be_interrupted(int work) const;
  [[nodiscard]] bool carries_context(int work) const;

  // Whether its future stems from the pool, and so has the pool's options.
  [[nodiscard]] bool stems_from_pool(int work) const;

  // Whether the pool never has more than one unfinished task, whatever the schedule.
  [[nodiscard]] bool has_one_task_at_a_time() const;

  // ---- Structured work ----

  // By the scope, a `collect` or a time limit.
  [[nodiscard]] bool may_be_called_off(int work) const;
  [[nodiscard]] bool must_be_called_off(int work) const;  // by the next rest

  [[nodiscard]] std::vector<int> made_so_far(bool (Work::*is_wanted)() const) const;
  [[nodiscard]] bool scope_may_have_failed() const;
  [[nodiscard]] bool scope_must_have_failed() const;
  [[nodiscard]] bool has_grace_passed() const;
  [[nodiscard]] bool pool_may_refuse() const;
  [[nodiscard]] int most_timers_pending() const;

  // A scope answers for a failure that passes through it, and so does the future.
  [[nodiscard]] int most_takers_of_failure(int work) const;
  [[nodiscard]] bool may_lose_failure(int work) const;

  Time now{};

 private:
  [[nodiscard]] bool may_have_no_result(int work) const;
  [[nodiscard]] bool has_failed_by_itself(int work) const;
  [[nodiscard]] bool has_limit_passed(const std::optional<Time>& since) const;
  [[nodiscard]] bool has_scope_beneath(int work) const;
  [[nodiscard]] bool may_scope_cancel() const;
  [[nodiscard]] bool may_cancel_be_held_up() const;
  [[nodiscard]] int consumer_of(int work) const;
  [[nodiscard]] bool waits_for_its_inputs(int work) const;
  [[nodiscard]] bool is_on_it_or_a_consumer(int work, bool Facts::* fact) const;
  [[nodiscard]] bool is_shut_down() const;
  [[nodiscard]] bool may_still_need_the_pool(int work) const;
  [[nodiscard]] std::set<Ending> endings_of_a_lost_task(int work) const;

  const Program& program_;
  std::vector<Facts> facts_;
  std::map<Verb, Time> verbs_;  // of the steps so far, and when each was first taken
};

}  // namespace tpe::model::composition
