#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <istream>
#include <stdexcept>
#include <streambuf>
#include <string>
#include <vector>

#include "src/formats/json.h"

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
  Adapter(std::vector<std::string> command, double timeout_seconds);
  ~Adapter() override;
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;

  // Throws AdapterFailure, or BadInput for a reply that is not JSON.
  Json ask(const Json& request);

 private:
  using Clock = std::chrono::steady_clock;

  int_type underflow() override;
  void await(int descriptor, short events) const;
  std::string stop();

  const std::chrono::duration<double> timeout_;
  Clock::time_point deadline_;
  pid_t process_ = 0;
  int requests_ = -1;
  int replies_ = -1;
  std::array<char, 4096> buffer_{};
  std::istream stream_{this};
  JsonLines lines_{stream_};
};

}  // namespace tpe::audit
