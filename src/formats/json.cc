#include "src/formats/json.h"

#include <utility>
#include <vector>

namespace tpe::audit {
namespace {

std::string excerpt(const Json& json) {
  constexpr std::size_t longest = 60;
  const std::string line = to_line(json);
  return line.size() <= longest ? line : line.substr(0, longest) + "...";
}

template <class Range>
std::string joined(const Range& names) {
  std::string text;
  for (const auto& name : names) text += (text.empty() ? "" : ", ") + std::string(name);
  return text;
}

BadInput too_long() { return BadInput("longer than the limit of " + std::to_string(longest_json) + " bytes"); }

}  // namespace

Json parse_json(std::string_view text) {
  if (text.size() > longest_json) throw too_long();
  std::vector<std::set<std::string>> keys;
  const auto watch = [&keys](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > deepest_json) throw BadInput("nested deeper than the limit of " + std::to_string(deepest_json));
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key && !keys.back().insert(parsed.get<std::string>()).second) {
      throw BadInput("the key " + excerpt(parsed) + " appears twice");
    }
    return true;
  };
  try {
    return Json::parse(text, watch);
  } catch (const Json::exception& error) {
    // The library's message begins with its error code, and may end with raw bytes from the input.
    std::string message = error.what();
    message = message.substr(0, message.find("; last read")).substr(message.find("] ") + 2);
    constexpr std::string_view first_line = "line 1, ";  // misleading when the text is itself one line of a file
    if (const std::size_t at = message.find(first_line); at != std::string::npos) message.erase(at, first_line.size());
    throw BadInput("not valid JSON, or cut off: " + message);
  }
}

std::string to_line(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace); }

std::string in_quotes(std::string_view text) { return excerpt(Json(text)); }

std::optional<Json> JsonLines::next() {
  for (;;) {
    in_.getline(buffer_.data(), static_cast<std::streamsize>(buffer_.size()));
    if (in_.bad()) throw BadInput("cannot be read");
    if (in_.gcount() == 0) return std::nullopt;
    ++line_number_;
    if (in_.fail()) throw too_long();
    std::string_view line(buffer_.data(), static_cast<std::size_t>(in_.gcount()) - (in_.eof() ? 0 : 1));
    if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);  // so that a mark alone is a blank line
    if (line.find_first_not_of(" \t\r") != std::string_view::npos) return parse_json(line);
  }
}

std::size_t index_of(std::string_view name, Names names, std::string_view what) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  throw BadInput(std::string(what) + " must be one of " + joined(names) + "; not " + in_quotes(name));
}

Fields::Fields(const Json& object, std::string what) : object_(object), what_(std::move(what)) {
  if (!object.is_object()) throw BadInput(what_ + " must be a JSON object, not " + excerpt(object));
}

const Json& Fields::value(const std::string& key) {
  asked_.insert(key);
  if (!has(key)) throw BadInput(what_ + " needs \"" + key + '"');
  return object_[key];
}

const Json& Fields::list(const std::string& key) {
  if (!value(key).is_array()) refuse(key, "a list");
  return value(key);
}

std::string Fields::text(const std::string& key, std::optional<std::string> fallback) {
  if (is_defaulted(key, fallback)) return std::move(fallback).value_or("");
  if (!value(key).is_string()) refuse(key, "a string");
  return value(key).get<std::string>();
}

bool Fields::flag(const std::string& key, std::optional<bool> fallback) {
  if (is_defaulted(key, fallback)) return fallback.value_or(false);
  if (!value(key).is_boolean()) refuse(key, "true or false");
  return value(key).get<bool>();
}

int Fields::integer(const std::string& key, int least, int most, std::optional<int> fallback) {
  if (is_defaulted(key, fallback)) return fallback.value_or(0);
  const Json& number = value(key);
  if (!number.is_number_integer() || number.get<double>() < least || number.get<double>() > most) {
    refuse(key, "a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  }
  return number.get<int>();
}

std::uint64_t Fields::natural(const std::string& key, std::optional<std::uint64_t> fallback) {
  if (is_defaulted(key, fallback)) return fallback.value_or(0);
  if (!value(key).is_number_unsigned()) refuse(key, "a whole number, 0 or more");
  return value(key).get<std::uint64_t>();
}

void Fields::require_version(int supported) {
  if (value("version") != supported) {
    throw BadInput("unknown version " + excerpt(value("version")) + "; this release reads version " +
                   std::to_string(supported));
  }
}

void Fields::refuse_other_keys() const {
  for (const auto& item : object_.items()) {
    if (!asked_.contains(item.key())) {
      throw BadInput(what_ + " has an unknown key " + in_quotes(item.key()) + "; it takes " + joined(asked_));
    }
  }
}

void Fields::refuse(const std::string& key, const std::string& expected) const {
  throw BadInput('"' + key + "\" in " + what_ + " must be " + expected + ", not " + excerpt(object_[key]));
}

}  // namespace tpe::audit
