// What Linux says about this process.
#pragma once

#include <sys/types.h>

#include <cstddef>

namespace tpe::checking {

std::size_t count_threads_of_process();
bool is_being_debugged();
bool is_asleep(pid_t thread);

}  // namespace tpe::checking
