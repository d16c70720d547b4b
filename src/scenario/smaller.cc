#include <algorithm>

#include "src/scenario/scenario.h"

namespace tpe::audit {
namespace {

class Candidates {
 public:
  explicit Candidates(const Scenario& original) : original_(original), text_(to_text(original)) {}

  template <class Edit>
  void consider(Edit edit) {
    Scenario candidate = original_;
    edit(candidate);
    std::erase_if(candidate.threads, [](const auto& thread) { return thread.empty(); });
    try {
      validate(candidate);
    } catch (const BadInput&) {  // a call has lost its target
      return;
    }
    if (to_text(candidate) != text_) all.push_back(std::move(candidate));
  }

  // `calls_in` picks the same list out of any copy.
  template <class CallsIn>
  void consider_each_call(std::size_t count, CallsIn calls_in) {
    for (std::size_t i = 0; i < count; ++i) {
      consider([&](Scenario& s) { calls_in(s).erase(calls_in(s).begin() + static_cast<std::ptrdiff_t>(i)); });
      consider([&](Scenario& s) {
        for (TaskSpec& task : calls_in(s)[i].tasks) task = TaskSpec(task.name);
      });
      consider([&](Scenario& s) {
        for (TaskSpec& task : calls_in(s)[i].tasks) task.priority = 0;
      });
      consider([&](Scenario& s) {
        Op& op = calls_in(s)[i];
        if (op.creates_tasks()) op = {Op::Verb::execute, {op.tasks.front()}};
      });
    }
  }

  std::vector<Scenario> all;

 private:
  const Scenario& original_;
  const std::string text_;
};

}  // namespace

std::vector<Scenario> smaller_than(const Scenario& scenario) {
  Candidates candidates(scenario);
  for (std::size_t i = 0; i < scenario.threads.size(); ++i) {
    candidates.consider([i](Scenario& s) { s.threads[i].clear(); });
  }
  candidates.consider_each_call(scenario.setup.size(), [](Scenario& s) -> auto& { return s.setup; });
  for (std::size_t i = 0; i < scenario.threads.size(); ++i) {
    candidates.consider_each_call(scenario.threads[i].size(), [i](Scenario& s) -> auto& { return s.threads[i]; });
  }
  candidates.consider([](Scenario& s) { s.faults.spawn_failures = 0; });
  candidates.consider([](Scenario& s) { s.faults.spurious_wakes = 0; });
  candidates.consider([](Scenario& s) { s.stacks = 0; });
  candidates.consider([](Scenario& s) { s.removes_on_cancel = s.keeps_worker_on_error = false; });
  candidates.consider(
      [](Scenario& s) { s.config = {.sizes = s.config.sizes, .threads_first = s.config.threads_first}; });
  candidates.consider([](Scenario& s) { s.deserters = 0; });
  candidates.consider([](Scenario& s) { s.policy = Scenario::Policy::abort; });
  candidates.consider([](Scenario& s) { s.config = {s.config.sizes}; });
  candidates.consider([](Scenario& s) { s.config.sizes.core_times_out = false; });
  candidates.consider([](Scenario& s) { s.config.sizes.maximum = std::max(s.config.sizes.core, 1); });
  return std::move(candidates.all);
}

}  // namespace tpe::audit
