#include "src/check/schedule_text.h"

#include <sstream>
#include <stdexcept>

namespace tpe::checking {
namespace {

std::string to_text(const Limits& limits) {
  const bool is_weak = limits.stale_reads > 0 || limits.spurious_failures > 0;
  return std::to_string(limits.faults.spawn_failures) + "," + std::to_string(limits.faults.spurious_wakes) + "," +
         std::to_string(limits.faults.early_timeouts) + "," + std::to_string(limits.steps) +
         (limits.inside_tpe_locks ? ",1" : ",0") +
         (is_weak ? "," + std::to_string(limits.stale_reads) + "," + std::to_string(limits.spurious_failures) : "");
}

Limits parse_limits(const std::string& text) {
  Limits limits;
  char comma = 0;
  std::istringstream(text) >> limits.faults.spawn_failures >> comma >> limits.faults.spurious_wakes >> comma >>
      limits.faults.early_timeouts >> comma >> limits.steps >> comma >> limits.inside_tpe_locks >> comma >>
      limits.stale_reads >> comma >> limits.spurious_failures;
  if (to_text(limits) != text || text.find('-') != std::string::npos) {
    throw std::invalid_argument("after its /, a schedule has five or seven numbers, such as 0,1,0,1000000,0");
  }
  return limits;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  return start == std::string_view::npos ? "" : text.substr(start, text.find_last_not_of(" \t\r\n") + 1 - start);
}

std::string to_text(const FullSchedule& schedule) {
  const std::string limits = to_text(schedule.limits);
  return engine::to_text(schedule.choices) + (limits == to_text(Limits()) ? "" : "/" + limits);
}

FullSchedule parse_full_schedule(std::string_view text) {
  const std::string whole(trimmed(text));
  const std::size_t slash = whole.find('/');
  return {engine::parse_schedule(whole.substr(0, slash)),
          slash == std::string::npos ? Limits() : parse_limits(whole.substr(slash + 1))};
}

}  // namespace tpe::checking
