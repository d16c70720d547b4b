#include "tpe/detail/pool/settings.h"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "tpe/detail/pool/server/timings.h"
#include "tpe/options.h"

namespace TPE_NAMESPACE::detail {

void validate(const Settings& settings) {
  using std::to_string;
  const auto refuse = [](const std::string& why) { throw std::invalid_argument("tpe: " + why); };
  const auto [core, maximum, core_times_out] = settings.sizes;
  const std::int64_t keep_alive = settings.keep_alive.nanoseconds().count();

  if (maximum <= 0) refuse("maximum_pool_size must be at least 1, not " + to_string(maximum));
  if (core < 0) refuse("core_pool_size must be at least 0, not " + to_string(core));
  if (maximum < core) {
    refuse("maximum_pool_size " + to_string(maximum) + " is below core_pool_size " + to_string(core));
  }
  if (keep_alive < 0) refuse("keep_alive must be at least 0, not " + to_string(keep_alive) + " ns");
  if (keep_alive == 0 && core_times_out) refuse("allow_core_thread_timeout needs a keep_alive above 0 ns");
}

bool lets_workers_go(const Settings& before, const Settings& after) {
  return after.sizes.kept_when_idle() < before.sizes.kept_when_idle() || after.sizes.maximum < before.sizes.maximum ||
         after.keep_alive < before.keep_alive;
}

static void validate_queue_time(const Options& options) {
  const Duration limit = options.max_queue_time;
  if (limit == forever || (limit > Duration() && limit <= Duration(Stamp::longest_limit))) return;
  throw std::invalid_argument("tpe: max_queue_time must be above 0 and at most 24 hours, or forever; not " +
                              std::to_string(limit.nanoseconds().count()) + " ns");
}

Settings settings_from(const Options& options) {
  validate_queue_time(options);
  if (options.growth != Growth::queue_first && options.growth != Growth::threads_first) {
    throw std::invalid_argument("tpe: growth must be queue_first or threads_first");
  }
  const int core = options.core_pool_size
                       ? *options.core_pool_size
                       : std::min(platform::usable_cpu_count(), options.maximum_pool_size.value_or(unlimited));
  const int maximum = options.maximum_pool_size.value_or(std::max(core, 1));
  const Settings settings{{core, maximum, options.allow_core_thread_timeout}, options.keep_alive};
  validate(settings);
  return settings;
}

}  // namespace TPE_NAMESPACE::detail
