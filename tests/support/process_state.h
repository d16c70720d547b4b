// What Linux says of this process.
#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace tpe::testing {

// A number from /proc/self/status, such as "Threads" or "VmSize" (in KiB).
std::int64_t process_status(const std::string& key);

// An entry for each other thread, which changes whenever that thread goes to sleep.
std::set<std::string> times_each_thread_slept();

// Returns once every other thread of this process is asleep at the same moment. Unless one has a time-out running,
// nothing more will then happen until this thread acts, so tests can wait for a pool to settle without sleeping.
void await_other_threads_asleep();

}  // namespace tpe::testing
