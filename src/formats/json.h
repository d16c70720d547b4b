// Reading the JSON that users write, with errors that name the mistake.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <istream>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "src/formats/json_fwd.h"
#include "src/formats/text.h"

namespace tpe::audit {

inline constexpr std::size_t longest_json = std::size_t{64} * 1024;  // of a line, or a scenario file
inline constexpr int deepest_json = 16;

// The whole of a file that people write, so it may have // and /* */ comments. Skips a byte-order mark, reads 1.0 as 1,
// and refuses a NUL byte and a key that appears twice.
Json parse_json(std::string_view text);
Json parse_json_file(const std::string& path);

// In UTF-8, with every character that could steer a terminal escaped.
std::string to_line(const Json& json);
std::string to_indented_lines(const Json& json);

// In quotes, escaped and cut short: safe to print whatever it holds.
std::string in_quotes(std::string_view text);

// One JSON value from each line that is not blank, read as by parse_json but with no comments.
class JsonLines {
 public:
  explicit JsonLines(std::istream& in) : in_(in), buffer_(longest_json + 2, '\0') {}
  std::optional<Json> next();

  // For a reader that sees the same lines again and again. The text lasts until the next call.
  std::optional<std::string_view> next_text();
  static Json parse_line(std::string_view text);

  [[nodiscard]] std::size_t line_number() const { return line_number_; }

  // The same error, blamed on the latest line.
  [[nodiscard]] BadInput located(const BadInput& error) const {
    return BadInput("line " + std::to_string(std::max<std::size_t>(line_number_, 1)) + ": " + error.what());
  }

 private:
  std::istream& in_;
  std::string buffer_;
  std::size_t line_number_ = 0;
};

// A program must spell a name exactly. A person may type "Caller-Runs" or "callerRuns" for "caller_runs".
enum class Spelling { exact, as_typed };

bool spells(std::string_view text, std::string_view name, Spelling spelling);
std::size_t index_of(std::string_view text, Names names, std::string_view what, Spelling spelling = Spelling::exact);

// The members of a JSON object. A member without a fallback is required. `spelling` is that of the keys and choices.
class Fields {
 public:
  Fields(const Json& object, std::string what, Spelling spelling = Spelling::exact);

  [[nodiscard]] bool has(const std::string& key) const { return find(key) != nullptr; }
  bool offers(const std::string& key) { return asked_.insert(key), has(key); }  // an optional key that we know
  const Json& value(const std::string& key);
  const Json& list(const std::string& key);
  std::string text(const std::string& key, std::optional<std::string> fallback = {});
  bool flag(const std::string& key, std::optional<bool> fallback = {});
  int integer(const std::string& key, int least, int most, std::optional<int> fallback = {});
  std::uint64_t natural(const std::string& key, std::optional<std::uint64_t> fallback = {});

  template <class Enum>
  Enum choice(const std::string& key, Names names, std::optional<Enum> fallback = {}) {
    if (is_defaulted(key, fallback)) return *fallback;
    return static_cast<Enum>(index_of(text(key), names, '"' + key + '"', spelling_));
  }

  void require_version(int supported);

  // A key that was never asked for is probably misspelt.
  void refuse_other_keys() const;

 private:
  template <class T>
  bool is_defaulted(const std::string& key, const std::optional<T>& fallback) {
    asked_.insert(key);
    return fallback && !has(key);
  }

  [[nodiscard]] const Json* find(const std::string& key) const;
  [[noreturn]] void refuse(const std::string& key, const std::string& expected) const;

  const Json& object_;
  std::string what_;
  Spelling spelling_;
  std::set<std::string> asked_;
};

}  // namespace tpe::audit
