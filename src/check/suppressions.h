// ThreadSanitizer's format for the races that are to be let pass.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tpe::checking {

struct Suppression {
  // A pattern matches any part of a name. In it * stands for any text, and ^ and $ for the two ends.
  [[nodiscard]] bool matches(std::string_view name) const;

  [[nodiscard]] std::string line() const { return (is_for_top_frame ? "race_top:" : "race:") + pattern; }

  std::string pattern;
  bool is_for_top_frame = false;
};

// Leaves out the kinds that concern no race. Throws std::invalid_argument, which begins with `source` and names the
// line.
std::vector<Suppression> parse_suppressions(std::string_view text, const std::string& source);

}  // namespace tpe::checking
