// What to tell the user about a run that cannot go on.
#pragma once

#include "src/check/run.h"

namespace tpe::checking {

Finding diagnose_deadlock(Run& run);
Finding diagnose_livelock(Run& run);
Finding diagnose_stuck(Run& run, Alarm alarm);
Finding diagnose_crash(Run& run, int signal);
Finding diagnose_conflict(const Run& run, const Access& access, const Conflict& conflict);

}  // namespace tpe::checking
