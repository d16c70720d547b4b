// A pool's events as JSON Lines. docs/traces.md describes the format.
#pragma once

#include <string>

#include "model/state.h"
#include "src/formats/json_fwd.h"

namespace tpe::audit {

std::string trace_header(const model::Config& config);
std::string trace_line(const model::Event& event);
std::string trace_rest();
std::string trace_end();

// These throw BadInput. `rest` and `end` are lines of a trace, but no events of the model.
model::Config read_trace_header(const Json& json);
model::Event read_event(Fields& line);

template <class... Kinds>
bool is_one_of(model::Kind kind, Kinds... kinds) {
  return ((kind == kinds) || ...);
}

}  // namespace tpe::audit
