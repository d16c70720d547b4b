#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "src/judge/judge.h"
#include "src/porting/races/stepped_port.h"

namespace tpe::audit {

// The judge of one run of a port. A port reports its own events, so they are also held against what the adapter saw:
// the calls that were made, their answers, and the tasks that ran.
class PortWatch final : public Judge {
 public:
  // Thrown at the first violation.
  struct Failure {
    model::Violation violation;
    std::string concerned;
    std::string_view hint{};
  };

  explicit PortWatch(const Program& program);

  // Also throws AdapterFailure, for a port that leaves its events out.
  void take_in_reply(std::size_t thread, const Reply& reply);
  void require_of_thread(bool holds, model::Property property, std::string_view rule, std::size_t thread);
  void on_failed_spawn(std::size_t thread);

  [[nodiscard]] bool has_run_a_task() const;

 private:
  struct Seen {
    bool is_submitted = false;
    bool has_run = false;
  };

  void before_step(const model::Event& event) override;
  void on_violation() override;
  void on(std::size_t thread, model::Event event);
  void on(std::size_t thread, const Note& note);
  void check_answer(std::size_t thread, const Program::Call& call, bool is_refused);
  void require_of_task(bool holds, std::string_view rule, model::Id task);

  const Program& program_;
  std::vector<Seen> tasks_;                        // by number
  std::map<std::size_t, model::Id> reserved_;      // by each thread, the latest
  std::map<std::size_t, model::Sizes> sizes_set_;  // by each thread, in its present call
  bool has_registered_too_soon_ = false;
};

}  // namespace tpe::audit
