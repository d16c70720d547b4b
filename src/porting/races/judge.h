#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/step.h"
#include "src/check/history.h"
#include "src/porting/races/stepped_port.h"

namespace tpe::audit {

// Puts one run's events through the model. A port reports its own events, so they are also held against what the
// adapter saw: the calls that were made, their answers, and the tasks that ran.
class Judge {
 public:
  // Ends the run.
  struct Failure {
    model::Violation violation;
    std::string concerned;
  };

  explicit Judge(const Program& program);

  // These throw Failure, or AdapterFailure for a port that leaves its events out.
  void take_in(std::size_t thread, const Reply& reply);
  void check_rest(model::Rest rest);
  void require(bool holds, model::Property property, std::string_view rule, std::size_t thread);

  void name_worker_thread(std::size_t thread, std::size_t started_by);
  void note(std::size_t thread, std::string text) { history_.lines.push_back({thread, std::nullopt, std::move(text)}); }

  [[nodiscard]] const model::State& state() const { return state_; }
  [[nodiscard]] const History& history() const { return history_; }
  [[nodiscard]] bool has_run_a_task() const;

 private:
  struct TaskRecord {
    bool is_submitted = false;
    bool is_rejected = false;  // in its latest attempt
    bool is_dropped = false;
    bool is_started = false;
    bool has_run = false;
  };

  void on(std::size_t thread, model::Event event);
  void on(std::size_t thread, const Note& note);
  void follow_task(const model::Event& event);
  void check_answer(std::size_t thread, const Program::Call& call, bool is_refused);
  void require_of_task(bool holds, std::string_view rule, model::Id task);
  void accept(const model::Verdict& verdict, const std::optional<model::Event>& event);

  const Program& program_;
  model::State state_;
  History history_;
  std::vector<TaskRecord> tasks_;                  // by number
  std::map<std::size_t, model::Id> reserved_;      // by each thread, the latest
  std::map<std::size_t, model::Sizes> sizes_set_;  // by each thread, in its present call
};

}  // namespace tpe::audit
