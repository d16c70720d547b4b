// Decides which schedules to run, and what their outcomes add up to.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <string>

#include "src/check/runtime/report.h"
#include "src/check/runtime/run.h"

namespace tpe::checking {

// What the thread that supervises may read and write while the search goes on.
struct Status {
  std::atomic<Alarm> alarm = Alarm::none;
  std::atomic<std::uint64_t> schedules = 0;
  std::atomic<int> bound = -1;
};

class Explorer {
 public:
  Explorer(const check::detail::Program& program, const check::Options& options, Status& status);

  check::Report search();
  check::Report sample();
  check::Report replay(const sim::Schedule& schedule);

 private:
  // Each returns false when there is a report.
  bool run(sim::Strategy& strategy);
  bool run_default_until_it_repeats(int times);
  bool search_within(int bound);
  bool begin_again();

  void report_failure();
  void look_for_fewer_preemptions();
  check::Report unrepeatable(const std::string& how);

  Status& status_;
  Effort effort_;
  const Limits limits_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Run run_;
  Outcome latest_;
  std::optional<check::Report> report_;
  std::optional<sim::Fingerprint> default_end_state_;
  int surprises_ = 0;
};

}  // namespace tpe::checking
