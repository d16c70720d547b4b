#include "tpe/options.h"

namespace tpe {

Options fixed_pool(int threads) {
  return {.core_pool_size = threads, .maximum_pool_size = threads, .keep_alive = Duration()};
}

Options cached_pool() { return {.core_pool_size = 0, .maximum_pool_size = unlimited, .queue = synchronous_queue()}; }

Options single_thread() { return fixed_pool(1); }

}  // namespace tpe
