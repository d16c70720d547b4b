// The words of a Report.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "src/check/run.h"
#include "tpe/check.h"

namespace tpe::checking {

// What was done, for a report that found nothing.
struct Effort {
  enum class Method { search, sample, replay };

  Method method = Method::search;
  check::Options options;
  check::detail::Build build;
  std::uint64_t schedules = 0;
  std::optional<std::uint64_t> schedules_before_random{};  // if a search was cut off, and a sample followed
  bool has_ended_run = false;
  int finished_bound = -1;
  bool needs_no_more_preemptions = false;
  Caveats caveats{};
  bool has_kept_state = false;  // early runs differed from later ones for some other reason than a static's initialiser
};

check::Report passed_report(const Effort& effort, const Excuses& excuses);
check::Report cut_off_report(const Effort& effort);
check::Report refusal(const std::string& why);

// While `run` still holds the trace of that outcome.
check::Report failed_report(const Effort& effort, const Outcome& outcome, const Run& run);

std::string count_of(std::uint64_t count, const std::string& noun);

}  // namespace tpe::checking
