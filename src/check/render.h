#pragma once

#include <string>

#include "src/check/history.h"

namespace tpe::audit {

// A column for each thread and a row for each step, in order.
std::string as_lanes(const History& history);

// A Mermaid sequence diagram, in which each effect is a message to the pool.
std::string as_mermaid(const History& history, const std::string& closing_note);

}  // namespace tpe::audit
