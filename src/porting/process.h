#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tpe::audit {

// A child with pipes for its standard input and output. It runs in a process group of its own, so that a wrapper
// script's children end with it: when this object is destroyed, and when a signal such as Ctrl-C ends the audit. One
// may exist at a time.
class Process {
 public:
  using Clock = std::chrono::steady_clock;
  struct TimedOut {};

  // Throws BadInput if the command cannot be started.
  explicit Process(const std::vector<std::string>& command);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  // These throw TimedOut. If the child is gone, a write does nothing and a read returns 0.
  void write(std::string_view text, Clock::time_point deadline);
  std::size_t read(std::span<char> buffer, Clock::time_point deadline);

  // Closes its input, gives it a second to leave, and says how it ended.
  std::string stop();

 private:
  struct Parts;  // keeps Boost's headers out of this one
  std::unique_ptr<Parts> parts_;
};

}  // namespace tpe::audit
