// Declares an enum and the words that files and reports use for it from one list, so that the two cannot drift apart.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace tpe::model {

// A trailing underscore only keeps a name apart from a keyword.
constexpr std::string_view word_for(std::string_view enumerator) {
  return enumerator.substr(0, enumerator.size() - (enumerator.ends_with('_') ? 1 : 0));
}

}  // namespace tpe::model

#define TPE_ENUMERATOR(name, ...) name,
#define TPE_WORD(name, ...) word_for(#name),

// `LIST(each)` calls `each` on every enumerator, and on whatever else its row holds.
#define TPE_NAMED_ENUM(Type, words, LIST)            \
  enum class Type { LIST(TPE_ENUMERATOR) };          \
  inline constexpr std::array words{LIST(TPE_WORD)}; \
  constexpr std::string_view name_of(Type value) { return (words).at(static_cast<std::size_t>(value)); }
