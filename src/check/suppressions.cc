#include "src/check/suppressions.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <stdexcept>

#include "src/check/schedule_text.h"

namespace tpe::checking {
namespace {

constexpr std::array<std::string_view, 5> other_kinds = {"deadlock", "mutex", "thread", "signal", "called_from_lib"};

std::string as_glob(std::string_view pattern) {
  std::string glob = pattern.starts_with('^') ? "" : "*";
  const char* const end = pattern.ends_with('$') ? "" : "*";
  if (pattern.starts_with('^')) pattern.remove_prefix(1);
  if (pattern.ends_with('$')) pattern.remove_suffix(1);
  for (const char c : pattern) {
    if (c == '?' || c == '[' || c == '\\') glob += '\\';
    glob += c;
  }
  return glob + end;
}

}  // namespace

bool Suppression::matches(std::string_view name) const {
  return !name.empty() && fnmatch(as_glob(pattern).c_str(), std::string(name).c_str(), 0) == 0;
}

std::vector<Suppression> parse_suppressions(std::string_view text, const std::string& source) {
  std::vector<Suppression> suppressions;
  std::istringstream lines{std::string(text)};
  int number = 0;
  for (std::string whole; std::getline(lines, whole);) {
    ++number;
    const std::string_view line = trimmed(whole);
    if (line.empty() || line.starts_with('#')) continue;
    const auto require = [&](bool holds, const char* fault) {
      if (holds) return;
      std::ostringstream message;
      message << source << ", line " << number << ": \"" << line << "\" " << fault;
      throw std::invalid_argument(message.str());
    };
    const std::size_t colon = line.find(':');
    const std::string_view kind = trimmed(line.substr(0, colon));
    const bool is_race = kind == "race" || kind == "race_top";
    require(colon != std::string_view::npos && (is_race || std::ranges::count(other_kinds, kind) > 0),
            "does not begin with a kind, such as race: or race_top:");
    const std::string_view pattern = trimmed(line.substr(colon + 1));
    require(!pattern.empty(), "has no pattern");
    require(pattern.find('\0') == std::string_view::npos, "has a null character");
    if (is_race) suppressions.push_back({std::string(pattern), kind == "race_top"});
  }
  return suppressions;
}

}  // namespace tpe::checking
