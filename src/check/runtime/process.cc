#include "src/check/runtime/process.h"

#include <fstream>
#include <string>

namespace tpe::checking {
namespace {

// The first word after `key` in a status file, or "0".
std::string status(const std::string& folder, const std::string& key) {
  std::ifstream file(folder + "/status");
  for (std::string word; file >> word;) {
    if (word == key && file >> word) return word;
  }
  return "0";
}

}  // namespace

std::size_t count_threads_of_process() { return std::stoul(status("/proc/self", "Threads:")); }
bool is_being_debugged() { return status("/proc/self", "TracerPid:") != "0"; }
bool is_asleep(pid_t thread) { return status("/proc/self/task/" + std::to_string(thread), "State:") == "S"; }

}  // namespace tpe::checking
