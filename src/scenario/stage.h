// What the player needs from a platform, and what it tells whoever watches.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "model/property.h"
#include "src/scenario/cast.h"

namespace tpe::audit {

// How a call ended.
enum class Answer {
  returns,
  yes,
  no,
  not_submitted,
  value,
  already_taken,
  one_future,
  nothing_in_time,
  rejected,
  interrupted,
  cancelled,
  timed_out,
  task_error,
  logic_error,
};

inline constexpr auto answer_names =
    names("returns", "true", "false", "not submitted yet", "the value", "already taken", "one future",
          "nothing in time", "throws RejectedExecution", "throws Interrupted", "throws Cancelled", "throws TimedOut",
          "throws the task's error", "throws logic_error");

class Stage {
 public:
  // The parts of a run, in order. All after the race are the clean-up.
  enum class Part { setup, race, release_tasks, close, stop_stuck_tasks, take_outcomes };

  enum class TaskMoment { made, started, saw_interrupt, is_interrupted, ended, destroyed, won_race };
  enum class ThreadMoment { wanted, has_no_stack, deserts, begins_exit, ends_exit };

  struct Caller {
    std::string name;
    std::function<void()> body;
  };

  virtual ~Stage() = default;

  // Runs each on a thread of its own, and returns when nothing more can happen.
  virtual void play_part(Part part, std::vector<Caller> callers) = 0;

  [[nodiscard]] virtual bool may_have_stuck_task() const = 0;
  virtual void expect(bool holds, model::Property property, std::string_view rule) = 0;

  // Gives the pool its thread factory, and may wrap its hooks.
  virtual void adjust(Options& options) = 0;

  // `caller` is the task that makes the call, if any.
  virtual void on_call(const Op& /*op*/, const Role* /*caller*/) {}
  virtual void on_answer(const Op& op, Answer answer) = 0;
  virtual void on_outcome_taken(const Role& role, Answer outcome) = 0;
  virtual void on_handed_back(const Task& task) = 0;
  virtual void on_task(const Role& role, TaskMoment moment) = 0;
  virtual void on_thread(ThreadMoment /*moment*/) {}
  virtual void on_lingering(const Role& /*role*/) {}
  virtual void on_last_look() = 0;  // every outcome has been taken, and the pool is about to be destroyed
};

}  // namespace tpe::audit
