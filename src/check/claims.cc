#include "src/check/claims.h"

#include <array>

namespace tpe::audit {
namespace {

using model::Kind;
using model::RunState;
using Moment = Claim::Moment;

constexpr std::array claims{
    Claim{"queue_empty_at_terminated", "The queue is empty at TERMINATED", "late_offer",
          [](const Moment& m) { return m.state.run_state == RunState::terminated && !m.state.queue.empty(); }},
    Claim{"pool_size_within_maximum", "Pool size <= maximum", "last_worker_times_out",
          [](const Moment& m) { return m.state.pool_size() > m.state.config.sizes.maximum; }},
    Claim{"terminated_after_deregistration", "terminated runs after the last worker deregisters", "two_shutdowns",
          [](const Moment& m) { return m.event.kind == Kind::tidy && m.state.pool_size() > 0; }},
    Claim{"terminated_means_threads_gone", "TERMINATED means the threads are gone", "two_shutdowns",
          [](const Moment& m) { return m.event.kind == Kind::terminate && m.live_worker_threads > 0; }},
    Claim{"nothing_starts_after_shutdown_now", "Nothing starts after shutdown_now returns", "execute_vs_shutdown_now",
          [](const Moment& m) { return m.event.kind == Kind::start && m.state.stop_has_returned; }},
    Claim{"growth_needs_full_queue", "Growth past core needs a full queue", "core_zero_rescue",
          [](const Moment& m) {
            return m.state.config.capacity == model::unlimited &&
                   m.state.count() > std::max(m.state.config.sizes.core, 1);
          }},
    Claim{"rejection_means_saturated_now", "Rejection means saturated now", "saturation",
          [](const Moment& m) {
            return m.event.kind == Kind::reject && m.event.reason == model::Reason::saturated &&
                   !m.state.queue_is_full();
          }},
};

}  // namespace

std::span<const Claim> false_claims() { return claims; }

}  // namespace tpe::audit
