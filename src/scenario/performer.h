#pragma once

#include <memory>
#include <string>
#include <vector>

#include "src/scenario/call_watch.h"
#include "src/scenario/figure_watch.h"
#include "src/scenario/ledger.h"
#include "src/scenario/thread_watch.h"

namespace tpe::audit {

// Builds a scenario's pool, makes its calls and plays its tasks, and tells the watchers what each of them saw.
class Performer {
 public:
  Performer(const Scenario& scenario, Checker& checker, Ledger& ledger);

  // `inside` points to the call for as long as it lasts.
  void perform(const Op& op, const Op*& inside);

  const char* get(TaskRecord& record);

  [[nodiscard]] int terminated_calls() const { return terminated_calls_; }
  [[nodiscard]] bool has_pool() const { return pool_ != nullptr; }
  void destroy_pool() { pool_.reset(); }

 private:
  class Body;

  Options pool_options();
  void call_policy(const RejectionPolicy& policy, Task task, Rejection& rejection);
  model::Id run_task(TaskRecord& record);

  std::string result_of(const Op& op);
  const char* call(const Op& op);
  const char* result_of_wait(bool has_succeeded);
  const char* refuse_await_idle();
  const char* prestart();
  void submit(TaskRecord& record);
  const char* note_result(TaskRecord& record, TaskRecord::Result result, const char* text);
  const char* cancel(TaskRecord& record, bool interrupt);
  const char* remove(TaskRecord& record);
  void require_drained(const std::vector<Task>& tasks);

  std::vector<Body> batch_of(const Op& op);
  void call_invoke_all(const Op& op);
  void require_success(model::Id winner);
  const char* collect(const Op& op);

  const Scenario& scenario_;
  Checker& checker_;
  Ledger& ledger_;
  std::unique_ptr<ThreadPoolExecutor> pool_;
  CallWatch calls_{scenario_, checker_};
  ThreadWatch threads_{scenario_, checker_};
  FigureWatch figures_{checker_, pool_};
  int terminated_calls_ = 0;
};

}  // namespace tpe::audit
