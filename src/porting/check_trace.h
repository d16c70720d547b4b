#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "src/formats/exit_code.h"

namespace tpe::audit {

// Puts each file's events through the model; "-" is standard input. One file that is not a whole trace throws BadInput,
// naming the line. Among several it is reported, and the others are still checked.
ExitCode check_traces(const std::vector<std::string>& files, std::ostream& out);

}  // namespace tpe::audit
