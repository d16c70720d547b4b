#pragma once

namespace tpe::audit {

// Of every audit command. A check that was cut off, or that had nothing to check, is not a pass. An internal error
// is a fault of the audit or of the machine, and says nothing of the pool or the input.
enum class ExitCode { passed = 0, violated = 1, bad_input = 2, unfinished = 3, internal_error = 4 };

}  // namespace tpe::audit
