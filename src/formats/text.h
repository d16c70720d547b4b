// Words and numbers as text, and laying out UTF-8 for a report.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tpe::audit {

// The words that files and reports use for an enum, in its order.
using Names = std::span<const std::string_view>;

template <class... Text>
constexpr auto names(Text... text) {
  return std::array{std::string_view(text)...};
}

template <class Enum>
std::string name_in(Names names, Enum value) {
  return std::string(names[static_cast<std::size_t>(value)]);
}

inline bool starts_a_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80; }

// With "..." in place of whatever follows the first `longest` characters.
inline std::string shortened(std::string text, std::size_t longest) {
  const auto cut = std::ranges::find_if(text, [&](char byte) { return starts_a_character(byte) && longest-- == 0; });
  return cut == text.end() ? text : std::string(text.begin(), cut) + "...";
}

// As std::left with std::setw, which counts bytes.
inline std::string padded(const std::string& text, std::size_t width) {
  const auto length = static_cast<std::size_t>(std::ranges::count_if(text, starts_a_character));
  return text + std::string(width - std::min(width, length), ' ');
}

template <class Range>
std::string joined(const Range& words, std::string_view separator = ", ") {
  std::string text;
  for (const auto& word : words) text.append(text.empty() ? "" : separator).append(word);
  return text;
}

// "1 task" or "2 tasks".
inline std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

// None unless the whole text is one number that fits.
template <class Number>
std::optional<Number> number_in(std::string_view text, int base = 10) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace tpe::audit
