// Statements about the pool that sound right and are false. The search finds a run that breaks each.
#pragma once

#include <span>
#include <string_view>

#include "model/state.h"

namespace tpe::audit {

struct Claim {
  // The moment just after an event.
  struct Moment {
    const model::Event& event;
    const model::State& state;
    int live_worker_threads;
  };

  std::string_view name;
  std::string_view statement;
  std::string_view scenario;  // a built-in one in which it breaks
  bool (*is_broken)(const Moment& moment);
};

std::span<const Claim> false_claims();

}  // namespace tpe::audit
