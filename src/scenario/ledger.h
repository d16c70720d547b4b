#pragma once

#include <deque>
#include <optional>
#include <string>

#include "src/check/checker.h"
#include "src/scenario/scenario.h"
#include "tpe/detail/sync/signal.h"

namespace tpe::audit {

// What a scenario's task and its callers saw for themselves. The plain members are only ever judged, never acted on,
// so that they need no place in the schedule.
struct TaskRecord {
  enum class Result { value, failure, cancelled };
  enum class Policy { not_called, at_work, returned, threw };

  TaskRecord(const TaskSpec& task_spec, Op::Verb made_by, model::Id model_id)
      : spec(task_spec), maker(made_by), id(model_id) {}

  const TaskSpec& spec;
  const Op::Verb maker;
  const model::Id id;

  Task task;  // of an execute: made at the start, so that any thread can name it
  TaskId task_id;
  Future<model::Id> future;
  detail::Atomic<bool> has_future{false};
  detail::Atomic<bool> is_released{false};
  detail::Signal released;

  bool has_started = false;
  bool is_running = false;
  bool has_captures = false;
  bool must_not_start = false;
  bool may_be_interrupted = false;
  int successful_cancels = 0;
  std::optional<Result> result;
  bool was_refused = false;  // by the pool, at least once
  Policy policy = Policy::not_called;
  const Op* inside = nullptr;  // the call that it is making
  sim::ThreadIndex thread = 0;

  void await_release(detail::OnInterrupt on_interrupt);
  void release();
};

// The properties that the model cannot judge from events alone: that the events tell the truth about what ran, and
// the rules of policies and of futures.
class Ledger final : Listener {
 public:
  Ledger(const Scenario& scenario, Checker& checker);

  std::deque<TaskRecord>& records() { return records_; }
  TaskRecord& operator[](const std::string& name);

  void on_task_start(TaskRecord& record);
  void on_task_interrupted();
  void on_task_end(TaskRecord& record);
  void on_captures_destroyed(TaskRecord& record);
  void on_policy_called(TaskRecord& record);
  void on_policy_returned(TaskRecord& record, RejectReason reason);
  void on_policy_threw(TaskRecord& record);
  void on_refused(TaskRecord& record);
  void on_cancelled(TaskRecord& record);
  void on_future_done(TaskRecord& record);
  void on_close_returned();

  // After the pool is gone.
  void check_final_accounts();

  [[nodiscard]] TaskFate fate_of(const TaskRecord& record) const;

  // Against the scenario's "never".
  void check_fates();

 private:
  void on_event(const model::Event& event) override;
  [[nodiscard]] bool has_met(const TaskRecord& record, TaskFate fate) const;
  void require_future_not_done(const TaskRecord& record);
  void check_future(const TaskRecord& record);

  const Scenario& scenario_;
  Checker& checker_;
  std::deque<TaskRecord> records_;
};

}  // namespace tpe::audit
