// The model of futures, timers and coroutines: a pure function of a program and of one run's history.
#pragma once

#include <bitset>
#include <optional>
#include <span>
#include <string_view>

#include "model/composition/history.h"

namespace tpe::model::composition {

// spec/properties.md says what each means.
// clang-format off
#define TPE_COMPOSITION_PROPERTIES(each) \
  each(composed_future_settles)          \
  each(future_done_after_task)           \
  each(cancel_reaches_work_beneath)      \
  each(interrupt_is_its_own)             \
  each(context_is_its_own)               \
  each(error_is_never_lost)              \
  each(done_work_holds_no_memory)        \
  each(growth_follows_demand)            \
  each(saturation_is_exact)              \
  each(series_keeps_its_rhythm)          \
  each(series_outlives_errors)           \
  each(scope_outlives_its_work)          \
  each(scope_keeps_its_limit)            \
  each(scope_closes_gracefully)          \
  each(first_failure_stops_the_rest)     \
  each(time_limit_is_kept)               \
  each(shared_outcome_reaches_all)       \
  each(strand_keeps_order)
// clang-format on
TPE_NAMED_ENUM(Property, property_names, TPE_COMPOSITION_PROPERTIES)

struct Violation {
  Property property;
  std::string_view rule;  // what should have held
  int work;               // or `nothing`
};

struct Verdict {
  std::optional<Violation> violation;         // the first
  std::bitset<property_names.size()> tested;  // those whose premise held
};

Verdict judge(const Program& program, std::span<const Event> history);

}  // namespace tpe::model::composition
