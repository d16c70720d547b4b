// A pool's stats() and metrics() in Prometheus's text format, version 0.0.4. Its name is the label `pool`.
#pragma once

#include <ostream>
#include <string_view>
#include <vector>

#include "tpe/thread_pool_executor.h"

namespace TPE_NAMESPACE {

struct NamedPool {
  const ThreadPoolExecutor& pool;
  std::string_view name;
};

// One page for all the pools, with each metric's lines together, as the format asks. Throws std::invalid_argument if
// two have the same name.
void write_prometheus(std::ostream& out, const std::vector<NamedPool>& pools);

// Calls on one stream can share a page too: only the first writes the HELP and TYPE lines, which must not be repeated.
// A new page begins when the stream has been emptied, or a name comes again.
void write_prometheus(std::ostream& out, const ThreadPoolExecutor& pool, std::string_view name);

}  // namespace TPE_NAMESPACE
