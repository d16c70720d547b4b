// A pool's events as JSON Lines. docs/port/traces.md describes the format.
#pragma once

#include <ostream>

#include "src/formats/json_fwd.h"
#include "src/judge/judge.h"

namespace tpe::audit {

inline constexpr const char* trace_end = R"({"event":"end"})";

void print_trace(std::ostream& out, const model::Config& config, const History& history, bool has_come_to_rest);

// These throw BadInput. `rest` and `end` are lines of a trace, but no events of the model.
model::Config read_trace_header(const Json& json);
model::Event read_event(Fields& line);

}  // namespace tpe::audit
