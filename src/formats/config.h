// A pool's sizes and queue, as every format writes them.
#pragma once

#include <string>

#include "model/state.h"
#include "src/formats/json_fwd.h"

namespace tpe::audit {

// "unbounded", "bounded", "synchronous", "prioritized", "lifo", "custom" or "stealing".
std::string queue_name(const model::Config& config);

// Reads core, maximum, core_timeout, growth, queue and capacity.
model::Config read_config(Fields& fields);
Json to_json(const model::Config& config);

}  // namespace tpe::audit
