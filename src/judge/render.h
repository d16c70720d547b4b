#pragma once

#include <string>

#include "src/engine/explore.h"
#include "src/engine/lanes.h"
#include "src/judge/judge.h"

namespace tpe::audit {

// "reserve w1 for A". `task` is the name of its task, if it has one.
std::string text_of(const model::Event& event, const std::string& task);

// A column for each thread and a row for each step, in order.
std::string as_lanes(const History& history);

// A Mermaid sequence diagram, in which each effect is a message to the pool.
std::string as_mermaid(const History& history, const std::string& closing_note);

// On standard error.
void show_progress(const engine::Meter& meter);

}  // namespace tpe::audit
