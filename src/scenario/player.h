// The one player of scenarios. It is compiled for the simulated platform, where the audit watches it, and for the real
// one, where tpe::check does. So it shares data between threads only as a user's program may.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "src/scenario/stage.h"

namespace tpe::audit {

class Player {
 public:
  Player(const Scenario& scenario, Cast& cast, Stage& stage);

  // The setup, the scenario's threads, and the clean-up, which destroys the pool.
  void play();

  // The platform calls this, since only a join gives a stack back.
  void on_worker_joined();

  [[nodiscard]] const std::unique_ptr<ThreadPoolExecutor>& pool() const { return pool_; }

 private:
  class Body;

  Options pool_options();
  Thread start_worker(const ThreadFactory& start, std::function<void()> body);
  void take_stack();
  void run_exit_code();
  model::Id run_task(Role& role);

  Stage::Caller caller_of(std::string name, std::span<const Op> ops);
  void clean_up(Stage::Part part, std::function<void()> body);
  void take_outcomes_and_destroy_pool();

  void perform(const Op& op, const Role* caller = nullptr);
  Answer answer_to(const Op& op);
  Answer call(const Op& op);
  Answer call_on(Role& role, const Op& op);
  void submit(Role& role);
  Answer get(Role& role);
  void hand_back(const std::vector<Task>& tasks);

  std::vector<Body> batch_of(const Op& op);
  void call_invoke_all(const Op& op);
  Answer collect(const Op& op);

  const Scenario& scenario_;
  Cast& cast_;
  Stage& stage_;
  detail::Atomic<int> free_stacks_;
  detail::Atomic<int> deserters_left_;
  std::unique_ptr<ThreadPoolExecutor> pool_;
};

}  // namespace tpe::audit
