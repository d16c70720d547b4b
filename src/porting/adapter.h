#pragma once

#include <array>
#include <chrono>
#include <istream>
#include <stdexcept>
#include <streambuf>
#include <string>
#include <vector>

#include "src/formats/json.h"
#include "src/porting/process.h"

namespace tpe::audit {

// The adapter hung, died or did not speak the protocol.
class AdapterFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A child process that answers each JSON line with one. No call waits longer than the time-out.
class Adapter : private std::streambuf {
 public:
  // Throws BadInput if the command cannot be started.
  Adapter(const std::vector<std::string>& command, double timeout_seconds);

  // Throws AdapterFailure, or BadInput for a reply that is not JSON.
  Json ask(const Json& request);

  // The two halves of `ask`, unparsed, for a request that has several replies. The text lasts until the next call.
  void send(const std::string& line);
  std::string_view receive();

 private:
  void restart_clock();
  [[nodiscard]] AdapterFailure silence() const;
  int_type underflow() override;

  Process process_;
  const std::chrono::duration<double> timeout_;
  Process::Clock::time_point deadline_;
  std::array<char, 4096> buffer_{};
  std::istream stream_{this};
  JsonLines lines_{stream_};
};

}  // namespace tpe::audit
