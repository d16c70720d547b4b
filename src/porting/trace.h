// A pool's events as JSON Lines. docs/traces.md describes the format.
#pragma once

#include <istream>
#include <ostream>
#include <string>

#include "model/state.h"
#include "src/formats/exit_code.h"

namespace tpe::audit {

std::string trace_header(const model::Config& config);
std::string trace_line(const model::Event& event);
std::string trace_rest();
std::string trace_end();

// Puts each event through the model, and reports the first bad line to `out`. Throws BadInput, naming the line, for a
// file that is not a whole trace.
ExitCode check_trace(std::istream& in, std::ostream& out);

}  // namespace tpe::audit
