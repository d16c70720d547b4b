// Accesses that the C library makes on the program's behalf when it copies, compares, searches and formats strings.
#include <algorithm>
#include <cstdarg>
#include <cstddef>
#include <cstdint>

#include "src/check/primitives/seen.h"

namespace tpe::checking {

std::size_t on_strnlen(const char* text, std::size_t most) asm("strnlen");
int on_vsnprintf(char* to, std::size_t room, const char* pattern, std::va_list arguments) asm("vsnprintf");
int on_vsprintf(char* to, const char* pattern, std::va_list arguments) asm("vsprintf");

namespace {

constexpr std::size_t any_length = PTRDIFF_MAX;

std::size_t length_of(const char* text, std::size_t most = any_length) {
  return TPE_REAL_NAMED(on_strnlen, "strnlen", nullptr)(text, most);
}

// With the null that ends it.
std::size_t size_of(const char* text, std::size_t most = any_length) {
  return std::min(length_of(text, most) + 1, most);
}

void reads(Call& call, const void* from, std::size_t size) { call.touch_for_caller(from, size, Touch::read); }
void writes(Call& call, void* to, std::size_t size) { call.touch_for_caller(to, size, Touch::write); }

void copies(Call& call, void* to, const void* from, std::size_t size) {
  reads(call, from, size);
  writes(call, to, size);
}

void compares(Call& call, const void* a, const void* b, std::size_t size) {
  reads(call, a, size);
  reads(call, b, size);
}

void compares_text(Call& call, const char* a, const char* b, std::size_t most) {
  std::size_t same = 0;
  while (same < most && a[same] != '\0' && a[same] == b[same]) ++same;
  compares(call, a, b, std::min(same + 1, most));
}

// As far as the byte, or the end.
void searches(Call& call, const char* text, int byte, std::size_t size) {
  const auto before = static_cast<std::size_t>(std::find(text, text + size, static_cast<char>(byte)) - text);
  reads(call, text, std::min(before + 1, size));
}

void appends(Call& call, char* to, const char* from, std::size_t most) {
  reads(call, to, size_of(to));
  reads(call, from, size_of(from, most));
  writes(call, to + length_of(to), length_of(from, most) + 1);
}

int format(Call& call, char* to, std::size_t room, const char* pattern, std::va_list arguments) {
  const int length = room == any_length
                         ? TPE_REAL_NAMED(on_vsprintf, "vsprintf", nullptr)(to, pattern, arguments)
                         : TPE_REAL_NAMED(on_vsnprintf, "vsnprintf", nullptr)(to, room, pattern, arguments);
  if (length >= 0) writes(call, to, std::min(room, static_cast<std::size_t>(length) + 1));
  return length;
}

}  // namespace

using Size = std::size_t;
using Text = const char*;

TPE_SEEN(int, on_memcmp, "memcmp", (Text a, Text b, Size size), (a, b, size), compares(call, a, b, size))
TPE_SEEN(int, on_bcmp, "bcmp", (Text a, Text b, Size size), (a, b, size), compares(call, a, b, size))
TPE_SEEN(int, on_strcmp, "strcmp", (Text a, Text b), (a, b), compares_text(call, a, b, any_length))
TPE_SEEN(int, on_strncmp, "strncmp", (Text a, Text b, Size most), (a, b, most), compares_text(call, a, b, most))

TPE_SEEN(Size, on_strlen, "strlen", (Text text), (text), reads(call, text, size_of(text)))
TPE_SEEN(Size, on_strnlen, "strnlen", (Text text, Size most), (text, most), reads(call, text, size_of(text, most)))
TPE_SEEN(Text, on_memchr, "memchr", (Text text, int byte, Size size), (text, byte, size),
         searches(call, text, byte, std::min(size, any_length)))
TPE_SEEN(Text, on_strchr, "strchr", (Text text, int byte), (text, byte), searches(call, text, byte, size_of(text)))
TPE_SEEN(Text, on_strrchr, "strrchr", (Text text, int byte), (text, byte), reads(call, text, size_of(text)))

TPE_SEEN(Text, on_mempcpy, "mempcpy", (char* to, Text from, Size size), (to, from, size), copies(call, to, from, size))
TPE_SEEN(void, on_bcopy, "bcopy", (Text from, char* to, Size size), (from, to, size), copies(call, to, from, size))
TPE_SEEN(void, on_bzero, "bzero", (char* to, Size size), (to, size), writes(call, to, size))
TPE_SEEN(void, on_explicit_bzero, "explicit_bzero", (char* to, Size size), (to, size), writes(call, to, size))
TPE_SEEN(Text, on_strcpy, "strcpy", (char* to, Text from), (to, from), copies(call, to, from, size_of(from)))
TPE_SEEN(Text, on_stpcpy, "stpcpy", (char* to, Text from), (to, from), copies(call, to, from, size_of(from)))
TPE_SEEN(Text, on_strncpy, "strncpy", (char* to, Text from, Size size), (to, from, size),
         (reads(call, from, size_of(from, size)), writes(call, to, size)))
TPE_SEEN(Text, on_strcat, "strcat", (char* to, Text from), (to, from), appends(call, to, from, any_length))
TPE_SEEN(Text, on_strncat, "strncat", (char* to, Text from, Size most), (to, from, most), appends(call, to, from, most))

char* on_strdup(Text text) asm("strdup");
char* on_strdup(Text text) {
  char* const copy = TPE_REAL_NAMED(on_strdup, "strdup", nullptr)(text);
  if (Call call; call) copies(call, copy, text, size_of(text));
  return copy;
}

int on_vsnprintf(char* to, std::size_t room, const char* pattern, std::va_list arguments) {
  Call call;
  return format(call, to, room, pattern, arguments);
}

int on_vsprintf(char* to, const char* pattern, std::va_list arguments) {
  Call call;
  return format(call, to, any_length, pattern, arguments);
}

int on_snprintf(char* to, std::size_t room, const char* pattern, ...) asm("snprintf");
int on_snprintf(char* to, std::size_t room, const char* pattern, ...) {
  Call call;
  std::va_list arguments;
  va_start(arguments, pattern);
  const int length = format(call, to, room, pattern, arguments);
  va_end(arguments);
  return length;
}

int on_sprintf(char* to, const char* pattern, ...) asm("sprintf");
int on_sprintf(char* to, const char* pattern, ...) {
  Call call;
  std::va_list arguments;
  va_start(arguments, pattern);
  const int length = format(call, to, any_length, pattern, arguments);
  va_end(arguments);
  return length;
}

}  // namespace tpe::checking
