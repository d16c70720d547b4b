#pragma once

#include <map>
#include <set>
#include <vector>

#include "src/check/checker.h"
#include "src/scenario/ledger.h"

namespace tpe::audit {

// The scenario's thread factory, with its faults, and the rules on how many threads and stacks the pool keeps.
class ThreadWatch final : Listener {
 public:
  ThreadWatch(const Scenario& scenario, Checker& checker);

  ThreadFactory factory();

  // The current thread's exit is to wait for this task's release.
  void linger_for(TaskRecord& record);

 private:
  void on_event(const model::Event& event) override;
  void on_join(sim::ThreadIndex thread) override;
  void on_rest() override;

  void take_stack();
  void run_exit_code();
  void require_ended_threads_joined();

  const Scenario& scenario_;
  Checker& checker_;
  detail::Atomic<int> free_stacks_;
  detail::Atomic<int> deserters_left_;

  std::multimap<sim::ThreadIndex, TaskRecord*> exits_wait_for_;
  int lingering_ = 0;
  std::set<sim::ThreadIndex> leavers_;
  std::set<sim::ThreadIndex> joined_;
  std::map<sim::ThreadIndex, std::vector<sim::ThreadIndex>> due_to_join_;  // by the thread that must see to it
};

}  // namespace tpe::audit
