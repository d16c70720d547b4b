#include "src/formats/json.h"

#include <boost/locale/utf.hpp>
#include <cctype>
#include <cmath>
#include <fstream>
#include <utility>
#include <vector>

namespace tpe::audit {
namespace {

std::string excerpt(const Json& json) { return shortened(to_line(json), 60); }

BadInput too_long() { return BadInput("longer than the limit of " + std::to_string(longest_json) + " bytes"); }

// Some languages have only one kind of number, and write 1 as 1.0.
void make_whole_if_it_is(Json& value) {
  constexpr double largest_exact = 0x1p53;
  if (!value.is_number_float()) return;
  const double number = value.get<double>();
  if (number != std::trunc(number) || std::abs(number) >= largest_exact) return;
  value = number < 0 ? Json(static_cast<std::int64_t>(number)) : Json(static_cast<std::uint64_t>(number));
}

enum class Comments { refused, allowed };

Json parse(std::string_view text, Comments comments) {
  if (text.size() > longest_json) throw too_long();
  // The library takes a NUL for the end of the text, and would skip what follows.
  if (text.find('\0') != std::string_view::npos) throw BadInput("holds a NUL byte: it is damaged, or not in UTF-8");
  std::vector<std::set<std::string>> keys;
  const auto watch = [&keys](int depth, Json::parse_event_t event, Json& parsed) {
    if (depth > deepest_json) throw BadInput("nested deeper than the limit of " + std::to_string(deepest_json));
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::value) make_whole_if_it_is(parsed);
    if (event == Json::parse_event_t::key && !keys.back().insert(parsed.get<std::string>()).second) {
      throw BadInput("the key " + excerpt(parsed) + " appears twice");
    }
    return true;
  };
  try {
    return Json::parse(text, watch, true, comments == Comments::allowed);
  } catch (const Json::exception& error) {
    // The library's message begins with its error code, and may end with raw bytes from the input.
    std::string message = error.what();
    message = message.substr(0, message.find("; last read")).substr(message.find("] ") + 2);
    constexpr std::string_view first_line = "line 1, ";  // misleading when the text is itself one line of a file
    if (const std::size_t at = message.find(first_line); at != std::string::npos) message.erase(at, first_line.size());
    throw BadInput("not valid JSON, or cut off: " + message);
  }
}

// The library escapes only the controls below U+0020. These are the rest, and the marks that reorder or break a line.
bool steers_a_terminal(char32_t c) {
  return (c >= 0x7f && c <= 0x9f) || c == 0x61c || c == 0x200e || c == 0x200f || (c >= 0x2028 && c <= 0x202e) ||
         (c >= 0x2066 && c <= 0x2069);
}

std::string dump(const Json& json, int indent) {
  const std::string text = json.dump(indent, ' ', false, Json::error_handler_t::replace);
  std::string safe;
  for (const char *next = text.data(), *end = next + text.size(); next != end;) {
    const char* const start = next;
    const char32_t code = boost::locale::utf::utf_traits<char>::decode_valid(next);
    if (steers_a_terminal(code)) {
      const std::string escaped = Json(std::string(start, next)).dump(-1, ' ', true);
      safe.append(escaped, 1, escaped.size() - 2);
    } else {
      safe.append(start, next);
    }
  }
  return safe;
}

// In lower case, and without what parts its words.
std::string bare_letters(std::string_view name) {
  std::string letters;
  for (const unsigned char c : name) {
    if (c != '_' && c != '-' && std::isspace(c) == 0) letters += static_cast<char>(std::tolower(c));
  }
  return letters;
}

}  // namespace

Json parse_json(std::string_view text) { return parse(text, Comments::allowed); }

Json parse_json_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file.is_open()) throw BadInput("cannot be opened");
  std::string text(longest_json + 1, '\0');  // one byte past the limit, so that a long file is refused unread
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (file.bad()) throw BadInput("cannot be read");
  text.resize(static_cast<std::size_t>(file.gcount()));
  return parse_json(text);
}

std::string to_line(const Json& json) { return dump(json, -1); }
std::string to_indented_lines(const Json& json) { return dump(json, 2); }

std::string in_quotes(std::string_view text) { return excerpt(Json(text)); }

Json JsonLines::parse_line(std::string_view text) { return parse(text, Comments::refused); }

std::optional<Json> JsonLines::next() {
  const std::optional<std::string_view> text = next_text();
  return text ? std::optional(parse_line(*text)) : std::nullopt;
}

std::optional<std::string_view> JsonLines::next_text() {
  for (;;) {
    in_.getline(buffer_.data(), static_cast<std::streamsize>(buffer_.size()));
    if (in_.bad()) throw BadInput("cannot be read");
    if (in_.gcount() == 0) return std::nullopt;
    ++line_number_;
    if (in_.fail()) throw too_long();
    std::string_view line(buffer_.data(), static_cast<std::size_t>(in_.gcount()) - (in_.eof() ? 0 : 1));
    if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);  // so that a mark alone is a blank line
    if (line.find_first_not_of(" \t\r") != std::string_view::npos) return line;
  }
}

bool spells(std::string_view text, std::string_view name, Spelling spelling) {
  return spelling == Spelling::exact ? text == name : bare_letters(text) == bare_letters(name);
}

std::size_t index_of(std::string_view text, Names names, std::string_view what, Spelling spelling) {
  const auto found = std::ranges::find_if(names, [&](std::string_view name) { return spells(text, name, spelling); });
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  throw BadInput(std::string(what) + " must be one of " + joined(names) + "; not " + in_quotes(text));
}

Fields::Fields(const Json& object, std::string what, Spelling spelling)
    : object_(object), what_(std::move(what)), spelling_(spelling) {
  if (!object.is_object()) throw BadInput(what_ + " must be a JSON object, not " + excerpt(object));
}

const Json* Fields::find(const std::string& key) const {
  const Json* found = nullptr;
  for (const auto& [written, member] : object_.get_ref<const Json::object_t&>()) {
    if (!spells(written, key, spelling_)) continue;
    if (found != nullptr) throw BadInput("the key " + in_quotes(key) + " appears twice in " + what_);
    found = &member;
  }
  return found;
}

const Json& Fields::value(const std::string& key) {
  asked_.insert(key);
  if (!has(key)) throw BadInput(what_ + " needs \"" + key + '"');
  return *find(key);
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
    if (std::ranges::none_of(asked_, [&](const std::string& key) { return spells(item.key(), key, spelling_); })) {
      throw BadInput(what_ + " has an unknown key " + in_quotes(item.key()) + "; it takes " + joined(asked_));
    }
  }
}

void Fields::refuse(const std::string& key, const std::string& expected) const {
  throw BadInput('"' + key + "\" in " + what_ + " must be " + expected + ", not " + excerpt(*find(key)));
}

}  // namespace tpe::audit
