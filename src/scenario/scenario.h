// A small concurrent program over one pool. docs/assurance/audit.md describes its file format.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "model/state.h"
#include "src/engine/scheduler.h"
#include "src/formats/json_fwd.h"
#include "src/scenario/op.h"
#include "src/scenario/outcome.h"

namespace tpe::audit {

struct Scenario {
  // The model's four come first, in its order, and those that block come last.
  enum class Policy { abort, caller_runs, discard, discard_oldest, block, block_timed };

  struct Ban {
    std::string task;  // empty: any
    TaskFate fate;
  };

  static constexpr std::size_t most_threads = 8;
  static constexpr std::size_t most_calls = 64;

  std::string name;
  std::string about;
  model::Config config{};
  Policy policy = Policy::abort;
  bool zero_keep_alive = false;
  bool removes_on_cancel = false;
  bool keeps_worker_on_error = false;
  engine::Faults faults{};
  int stacks = 0;           // there is room for only this many of the pool's threads at once; 0: no limit
  int deserters = 0;        // this many of the first threads end without calling their body
  std::vector<Op> setup{};  // made before the threads start; the pool comes to rest after each
  std::vector<std::vector<Op>> threads{};
  bool allows_deadlock = false;
  std::vector<Ban> never{};
};

inline bool can_set_capacity(const model::Config& config) {
  return config.capacity > 0 && config.order != model::Order::any && config.order != model::Order::stealing;
}

// Every call, including those that tasks make, in the order written.
std::vector<const Op*> all_ops(const Scenario& scenario);

// About how many a run has, for PCT.
inline std::size_t expected_decisions(const Scenario& scenario) { return 40 * (all_ops(scenario).size() + 1); }

// These throw BadInput.
void validate(const Scenario& scenario);
Scenario scenario_from(const Json& json);
Scenario parse_scenario(std::string_view json);

// The valid scenarios that are one step simpler.
std::vector<Scenario> smaller_than(const Scenario& scenario);

Json to_json(const Scenario& scenario);

// The pool, then a line for each thread.
std::string to_text(const Scenario& scenario);

}  // namespace tpe::audit
