#include "src/check/program/options_text.h"

#include <charconv>
#include <cmath>
#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <variant>

#include "src/check/conduct.h"

namespace tpe::checking {
namespace {

using check::Options;

constexpr std::string_view separators = ":, \t\r\n";

// A schedule has colons too, and so has a suppression. So a pair ends only where a name and its = follow.
std::size_t end_of_pair(std::string_view text) {
  for (std::size_t end = 0; (end = text.find_first_of(separators, end)) != std::string_view::npos; ++end) {
    const std::size_t after_name = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", end + 1);
    if (after_name != std::string_view::npos && after_name > end + 1 && text[after_name] == '=') return end;
  }
  return text.size();
}

std::string_view stripped(std::string_view text, std::string_view characters) {
  const std::size_t start = text.find_first_not_of(characters);
  return start == std::string_view::npos ? "" : text.substr(start, text.find_last_not_of(characters) + 1 - start);
}

template <class Number>
bool read_value(std::string_view text, Number& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size();
}

bool read_value(std::string_view text, bool& value) {
  value = text == "1" || text == "true";
  return value || text == "0" || text == "false";
}

bool read_value(std::string_view text, std::chrono::duration<double>& value) {
  double seconds = 0;
  if (!read_value(text, seconds) || std::isnan(seconds)) return false;
  value = std::chrono::duration<double>(seconds);
  return true;
}

// A file's name, as the sanitizers have it, or the text itself.
bool read_value(std::string_view text, check::detail::Text& value) {
  std::ostringstream contents;
  const std::ifstream file{std::string(text)};
  if (file) contents << file.rdbuf();
  value = file ? contents.str() : std::string(text);
  return file || text.find(':') != std::string_view::npos;
}

using Member = std::variant<int Options::*, std::int64_t Options::*, std::uint64_t Options::*, bool Options::*,
                            std::chrono::duration<double> Options::*, check::detail::Text Options::*>;

std::map<std::string_view, Member> members_by_name() {
  return {{"preemptions", &Options::preemptions},
          {"time_limit", &Options::time_limit},
          {"random_runs", &Options::random_runs},
          {"seed", &Options::seed},
          {"spawn_failures", &Options::spawn_failures},
          {"spurious_wakes", &Options::spurious_wakes},
          {"early_timeouts", &Options::early_timeouts},
          {"step_limit", &Options::step_limit},
          {"shard", &Options::shard},
          {"shards", &Options::shards},
          {"reduce", &Options::reduce},
          {"inside_tpe_locks", &Options::inside_tpe_locks},
          {"suppressions", &Options::suppressions},
          {"stale_reads", &Options::stale_reads},
          {"spurious_failures", &Options::spurious_failures},
          {"second_core", &Options::second_core}};
}

void set_option(Options& options, const std::string& name, std::string value) {
  const std::map<std::string_view, Member> members = members_by_name();
  if (!members.contains(name)) {
    std::string names;
    for (const auto& [each, member] : members) names += std::string(each) + ", ";
    throw std::invalid_argument("there is no option \"" + name + "\". There are " + names + "and replay");
  }
  if (value == "unbounded" && (name == "preemptions" || name == "stale_reads"))
    value = std::to_string(check::unbounded);
  if (std::visit([&](auto member) { return read_value(value, options.*member); }, members.at(name))) return;
  throw std::invalid_argument(name == "suppressions" ? "cannot read the suppressions in \"" + value + "\""
                                                     : "\"" + value + "\" is no value for " + name);
}

}  // namespace

ProgramOptions parse_program_options(std::string_view text) {
  ProgramOptions parsed;
  while (!(text = stripped(text, separators)).empty()) {
    const std::string_view pair = stripped(text.substr(0, end_of_pair(text)), separators);
    text.remove_prefix(end_of_pair(text));
    const std::size_t equals = pair.find('=');
    if (equals == std::string_view::npos)
      throw std::invalid_argument("\"" + std::string(pair) + "\" is not name=value");
    const std::string name(trimmed(pair.substr(0, equals)));
    const std::string value(stripped(pair.substr(equals + 1), " \"'"));
    if (name == "replay") {
      parsed.replay = parse_full_schedule(value);
    } else {
      set_option(parsed.options, name, value);
    }
    if (name == "seed" || name == "suppressions") parsed.needed_for_replay += std::string(pair) + ":";
  }
  parsed.options = with_bazels_shard(parsed.options);
  validate(parsed.options);
  parse_suppressions(parsed.options.suppressions.view(), "suppressions");
  if (parsed.replay) parsed.options = options_for_replay(parsed.replay->limits, parsed.options);
  return parsed;
}

}  // namespace tpe::checking
