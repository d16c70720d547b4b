// Laying out UTF-8 text for a report.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

namespace tpe::audit {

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

}  // namespace tpe::audit
