// The names under which violations are reported. spec/properties.md says what each means and what checks it.
#pragma once

#include <bitset>
#include <cstddef>
#include <optional>
#include <string_view>

#include "model/named_enum.h"

namespace tpe::model {

// clang-format off
#define TPE_PROPERTIES(each)         \
  each(state_never_falls)            \
  each(no_worker_after_stop)         \
  each(terminates_at_zero_workers)   \
  each(terminated_once)              \
  each(count_matches_workers)        \
  each(count_within_maximum)         \
  each(core_is_kept)                 \
  each(pool_follows_settings)        \
  each(one_fate)                     \
  each(execute_order)                \
  each(queue_order_and_capacity)     \
  each(rejected_after_shutdown)      \
  each(shutdown_runs_queued_tasks)   \
  each(stop_drains_the_queue)        \
  each(no_interrupt_before_stop)     \
  each(interrupted_after_stop)       \
  each(no_stranded_task)             \
  each(shutdown_terminates)          \
  each(every_call_returns)           \
  each(wait_is_never_early)          \
  each(waiter_is_woken)              \
  each(close_joins_every_thread)     \
  each(future_settles_once)          \
  each(future_done_after_task)       \
  each(cancel_reaches_only_its_task) \
  each(never_crashes)                \
  each(threads_are_bounded)          \
  each(rejection_follows_policy)     \
  each(figures_are_exact)            \
  each(saturation_is_exact)          \
  each(growth_follows_demand)        \
  each(drain_accepts_own_tasks)      \
  each(cancel_frees_its_slot)        \
  each(no_deadlock)                  \
  each(fates_are_allowed)
// clang-format on
TPE_NAMED_ENUM(Property, property_names, TPE_PROPERTIES)

struct Violation {
  Property property;
  std::string_view rule;  // what should have held
};

// Collects the answers of a series of guards. A property counts as tested only where it had a chance to fail.
struct Verdict {
  std::optional<Violation> violation;  // the first
  std::bitset<property_names.size()> tested;

  // For a rule that nearly every event meets as a matter of course, and that is therefore no test.
  bool uphold(bool holds, Property property, std::string_view rule) {
    if (!holds && !violation) violation = Violation{property, rule};
    return holds;
  }

  void count_test_if(bool premise, Property property) {
    if (premise) tested.set(static_cast<std::size_t>(property));
  }

  bool require(bool holds, Property property, std::string_view rule) {
    count_test_if(true, property);
    return uphold(holds, property, rule);
  }

  void require_if(bool premise, bool holds, Property property, std::string_view rule) {
    if (premise) require(holds, property, rule);
  }
};

}  // namespace tpe::model
