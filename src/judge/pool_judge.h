// Turns a running pool's reports into the model's events. It knows no scheduler.
#pragma once

#include "src/judge/judge.h"
#include "tpe/detail/platform/event.h"

namespace tpe::audit {

// The model's event for one of the library's, with the library's numbers for workers and tasks. Call it on the thread
// that reported the event, and not for a Create, which has no counterpart.
model::Event to_model(const detail::event::Any& event, model::Id thread);

// From the options that the pool was given. A custom container may then refuse any task.
Judge judge_for(const detail::event::Create& event);

// Has the judge take the event in, and compares the pool's ctl word and sizes with the result.
void hold_to_model(const detail::Pool& pool, const model::Event& event, Judge& judge);

}  // namespace tpe::audit
