#include "tests/support/process_state.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <optional>
#include <thread>

namespace tpe::testing {
namespace {

// Empty if the thread is gone.
std::string status_line(const std::filesystem::path& directory, const std::string& key) {
  std::ifstream status(directory / "status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key + ":")) return line.substr(key.size() + 1);
  }
  return {};
}

// Each other thread, and how often it has gone to sleep; nothing if any is awake.
std::optional<std::set<std::string>> sleepers() {
  std::set<std::string> list;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    if (thread.path().filename() == std::to_string(gettid())) continue;
    if (!status_line(thread, "State").starts_with("\tS")) return std::nullopt;
    list.insert(thread.path().string() + status_line(thread, "voluntary_ctxt_switches"));
  }
  return list;
}

}  // namespace

std::int64_t process_status(const std::string& key) { return std::stoll(status_line("/proc/self", key)); }

std::set<std::string> times_each_thread_slept() {
  for (;; std::this_thread::yield()) {
    if (auto list = sleepers()) return *std::move(list);
  }
}

// One pass could see a thread asleep and then its waker, asleep again. Equal passes mean that nobody woke in between.
// There are three because a pass reads a thread's state and its count at different moments.
void await_other_threads_asleep() {
  for (;;) {
    const auto first = sleepers();
    if (first && first == sleepers() && first == sleepers()) return;
    std::this_thread::yield();
  }
}

}  // namespace tpe::testing
