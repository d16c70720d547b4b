#include "tpe/stats.h"

#include <array>

namespace TPE_NAMESPACE {

std::ostream& operator<<(std::ostream& out, RunState state) {
  constexpr std::array names{"running", "shutdown", "stop", "tidying", "terminated"};
  return out << names.at(static_cast<std::size_t>(state));
}

std::ostream& operator<<(std::ostream& out, const Stats& stats) {
  return out << stats.run_state << ", pool size " << stats.pool_size << ", active " << stats.active_count
             << ", largest " << stats.largest_pool_size << ", queued " << stats.queue_size << ", tasks "
             << stats.task_count << ", completed " << stats.completed_task_count << ", rejected "
             << stats.rejected_count;
}

}  // namespace TPE_NAMESPACE
