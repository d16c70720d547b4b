#include "tpe/options.h"

namespace TPE_NAMESPACE {

Options fixed_pool(int threads) {
  return {.core_pool_size = threads, .maximum_pool_size = threads, .keep_alive = Duration()};
}

Options cached_pool() { return {.core_pool_size = 0, .maximum_pool_size = unlimited, .queue = synchronous_queue()}; }

Options single_thread() { return fixed_pool(1); }

}  // namespace TPE_NAMESPACE
