// What Linux says of this process.
#pragma once

#include <cstddef>
#include <string>

namespace tpe::checking {

// The checker's own descriptors have numbers from here up, so that a program gets the ones that it would without them.
inline constexpr int first_descriptor_aside = 900;
int copy_aside(int descriptor);
int move_aside(int descriptor);

// Of the thread that makes it. Asking uses no state of the C library, which another thread may be putting back.
class ThreadStatus {
 public:
  ThreadStatus();
  ~ThreadStatus();
  ThreadStatus(const ThreadStatus&) = delete;
  ThreadStatus& operator=(const ThreadStatus&) = delete;

  [[nodiscard]] std::size_t threads_of_process() const { return std::stoul(word_after("\nThreads:\t")); }
  [[nodiscard]] bool is_being_debugged() const { return word_after("\nTracerPid:\t") != "0"; }
  [[nodiscard]] bool is_asleep() const { return word_after("\nState:\t") == "S"; }

 private:
  [[nodiscard]] std::string word_after(const std::string& key) const;

  const int file_;
};

}  // namespace tpe::checking
