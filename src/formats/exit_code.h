#pragma once

namespace tpe::audit {

// Of every audit command. A check that was cut off, or that had nothing to check, is not a pass.
enum class ExitCode { passed = 0, violated = 1, bad_input = 2, unfinished = 3 };

}  // namespace tpe::audit
