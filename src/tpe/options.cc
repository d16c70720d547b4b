#include "tpe/options.h"

#include <stdexcept>
#include <string>

namespace TPE_NAMESPACE {

Options fixed_pool(int threads) {
  return {.core_pool_size = threads, .maximum_pool_size = threads, .keep_alive = Duration()};
}

Options work_stealing_pool(int threads) {
  Options options = fixed_pool(threads);
  options.queue = stealing_queue();
  return options;
}

Options cached_pool() { return {.core_pool_size = 0, .maximum_pool_size = unlimited, .queue = synchronous_queue()}; }

Options single_thread() { return fixed_pool(1); }

Options server_pool(int maximum_threads, int queue_capacity) {
  if (queue_capacity < 0) {
    throw std::invalid_argument("tpe: queue_capacity must be at least 0, not " + std::to_string(queue_capacity));
  }
  return {.core_pool_size = 0,
          .maximum_pool_size = maximum_threads,
          .queue = queue_capacity == 0 ? synchronous_queue() : bounded_queue(queue_capacity),
          .growth = Growth::threads_first,
          .keep_worker_on_error = true,
          .remove_on_cancel = true,
          .report_uncollected_errors = true,
          .drain_on_destruction = true,
          .record_timings = true};
}

}  // namespace TPE_NAMESPACE
