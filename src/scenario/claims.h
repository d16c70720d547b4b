// Statements about the pool that sound right and are false. The search finds a run that breaks each.
#pragma once

#include <array>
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

inline constexpr std::array false_claims{
    Claim{"queue_empty_at_terminated", "The queue is empty at TERMINATED", "late_offer",
          [](const Claim::Moment& m) {
            return m.state.run_state == model::RunState::terminated && !m.state.queue.empty();
          }},
    Claim{"pool_size_within_maximum", "Pool size <= maximum", "last_worker_times_out",
          [](const Claim::Moment& m) { return m.state.pool_size() > m.state.config.sizes.maximum; }},
    Claim{"terminated_after_deregistration", "terminated runs after the last worker deregisters", "two_shutdowns",
          [](const Claim::Moment& m) { return m.event.kind == model::Kind::tidy && m.state.pool_size() > 0; }},
    Claim{"terminated_means_threads_gone", "TERMINATED means the threads are gone", "two_shutdowns",
          [](const Claim::Moment& m) { return m.event.kind == model::Kind::terminate && m.live_worker_threads > 0; }},
    Claim{"nothing_starts_after_shutdown_now", "Nothing starts after shutdown_now returns", "execute_vs_shutdown_now",
          [](const Claim::Moment& m) { return m.event.kind == model::Kind::start && m.state.stop_has_returned; }},
    Claim{"growth_needs_full_queue", "Growth past core needs a full queue", "core_zero_rescue",
          [](const Claim::Moment& m) {
            return m.state.config.capacity == model::unlimited &&
                   m.state.count() > std::max(m.state.config.sizes.core, 1);
          }},
    Claim{"rejection_means_saturated_now", "Rejection means saturated now", "saturation",
          [](const Claim::Moment& m) {
            return m.event.kind == model::Kind::reject && m.event.reason == model::Reason::saturated &&
                   !m.state.queue_is_full();
          }},
};

}  // namespace tpe::audit
