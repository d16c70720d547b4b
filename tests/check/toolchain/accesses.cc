#include "tests/check/toolchain/accesses.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <list>
#include <new>
#include <set>
#include <sstream>
#include <string>
#include <string_view>

namespace tpe::testing {

using Vector [[gnu::vector_size(32)]] = int;

// NOLINTBEGIN(modernize-avoid-c-arrays): most of these functions are C's
struct Shared {
  char text[64] = "ab";
  char other[64] = "ab";
  std::size_t size = 24;
  int number = 0;
  unsigned bits : 3 = 0;
  struct {
    unsigned low : 12, high : 12;
    char last;
  } odd{};
  long double precise = 0;
  Vector vector{};
  std::array<int, 16> numbers{};
  Small small{};
  Pair pair{};
  Large large{};
  Large another{};
  std::string string = std::string(40, 'a');
  std::list<int> list{1, 2};
  std::set<int> set{1, 3};
  std::set<int>::iterator last = set.find(3);
};

Shared* new_shared() { return new Shared; }
void delete_shared(Shared* shared) { delete shared; }

namespace {

void write_text(Shared& s) { s.text[1] = 'b'; }
void write_number(Shared& s) { s.numbers[5] = 1; }
void write_pair(Shared& s) { s.pair.b = 1; }
void write_large(Shared& s) { s.large.e = 1; }
void write_string(Shared& s) { s.string[1] = 'b'; }

#ifdef __OPTIMIZE__
constexpr HiddenBy optimising_clang = HiddenBy::clang;
#else
constexpr HiddenBy optimising_clang = HiddenBy::none;
#endif

#if defined(__OPTIMIZE__) && __GNUC__ > 12
constexpr HiddenBy optimising_new_gcc = HiddenBy::gcc;
constexpr HiddenBy either_optimising = HiddenBy::gcc;
#else
constexpr HiddenBy optimising_new_gcc = HiddenBy::none;
constexpr HiddenBy either_optimising = optimising_clang;
#endif

#define DOES(...) [](Shared& s) { __VA_ARGS__; }
#define BOTH(...) DOES(__VA_ARGS__), DOES(__VA_ARGS__)

// NOLINTBEGIN(bugprone-unsafe-functions, bugprone-not-null-terminated-result)
constexpr Race table[] = {
    {"an increment", BOTH(++s.number)},
    {"a bit-field", BOTH(s.bits = 1)},
    {"bit-fields in three bytes", BOTH(s.odd.low = 1), HiddenBy::clang},
    {"a long double", BOTH(s.precise = 1), HiddenBy::clang},
    {"a wide vector", BOTH(s.vector += 1), HiddenBy::clang},
    {"a loop", write_number, DOES(for (int i = 0; i < 16; ++i) s.numbers[i] += i)},

    {"memset", write_text, DOES(std::memset(s.text, 0, sizeof s.text))},
    {"memset of 3", write_text, DOES(std::memset(s.text, 'x', 3))},
    {"bzero", write_text, DOES(bzero(s.text, 24))},
    {"explicit_bzero", write_text, DOES(explicit_bzero(s.text, 24))},
    {"memcpy to", write_text, DOES(std::memcpy(s.text, s.other, 24))},
    {"memcpy from", write_text, DOES(std::memcpy(s.other, s.text, 24))},
    {"memcpy of any size", write_text, DOES(std::memcpy(s.text, s.other, s.size))},
    {"memmove", write_text, DOES(std::memmove(s.text, s.other, 24))},
    {"mempcpy", write_text, DOES(keep(mempcpy(s.text, s.other, 24) != nullptr))},
    {"bcopy", write_text, DOES(bcopy(s.other, s.text, 24))},
    {"memcmp", write_text, DOES(keep(std::memcmp(s.text, s.other, 16) == 0))},
    {"memcmp with a constant", write_text, DOES(keep(std::memcmp(s.text, "abc", 3) == 0))},
    {"bcmp", write_text, DOES(keep(bcmp(s.text, s.other, 16) == 0))},
    {"memchr", write_text, DOES(keep(std::memchr(s.text, 'z', 4) == nullptr))},
    {"strlen", write_text, DOES(keep(static_cast<long>(std::strlen(s.text))))},
    {"strnlen", write_text, DOES(keep(static_cast<long>(strnlen(s.text, 4))))},
    {"strcmp", write_text, DOES(keep(std::strcmp(s.text, "ab") == 0))},
    {"strncmp", write_text, DOES(keep(std::strncmp(s.text, "ab", 2) == 0))},
    {"strchr", write_text, DOES(keep(std::strchr(s.text, 'z') == nullptr))},
    {"strrchr", write_text, DOES(keep(std::strrchr(s.text, 'z') == nullptr))},
    {"strcpy", write_text, DOES(std::strcpy(s.text, "a constant"))},
    {"stpcpy", write_text, DOES(keep(stpcpy(s.text, "a constant") - s.text))},
    {"strncpy", write_text, DOES(std::strncpy(s.text, "a constant", 24))},
    {"strcat", write_text, DOES(std::strcat(s.text, "c"))},
    {"strncat", write_text, DOES(std::strncat(s.text, "cd", s.size))},
    {"sprintf", write_text, DOES(std::sprintf(s.text, "a constant"))},
    {"snprintf", write_text, DOES(std::snprintf(s.text, 24, "a constant"))},

    {"std::fill", write_text, DOES(std::fill(s.text, s.text + 40, 'x'))},
    {"std::copy_n", write_text, DOES(std::copy_n("a constant of some length", 24, s.text))},
    {"std::equal", write_text, DOES(keep(std::equal(s.text, s.text + 16, s.other)))},
    {"array::fill", write_number, DOES(s.numbers.fill(0))},
    {"string_view ==", write_text, DOES(keep(std::string_view(s.text, 3) == "abc"))},
    {"string::append", BOTH(s.string.append("more"))},
    {"string =", write_string, DOES(s.string = "another")},
    {"string::find", write_string, DOES(keep(static_cast<long>(s.string.find('z'))))},
    {"<< of a string", write_string, DOES(std::ostringstream() << s.string)},
    {"<< of text", write_text, DOES(std::ostringstream().flush() << std::string_view(s.text, 2))},
    {">> of a string", write_string, DOES(std::istringstream("word") >> s.string)},
    {"getline", write_string, DOES(std::getline(std::istringstream("line"), s.string))},
    {"getline to a comma", write_string, DOES(std::getline(std::istringstream("a,b"), s.string, ','))},
    {"list::splice", DOES(keep(s.list.front())), DOES(s.list.splice(s.list.end(), s.list, s.list.begin()))},
    {"list::reverse", DOES(keep(s.list.front())), DOES(s.list.reverse())},
    {"list::swap", DOES(keep(s.list.empty())), DOES(std::list<int> other; other.swap(s.list); other.swap(s.list))},
    {"set::insert and a search", DOES(keep(s.set.contains(0))), DOES(s.set.insert(4))},
    {"set::insert and an iterator", DOES(keep(std::next(s.last) == s.last)), DOES(s.set.insert(4))},
    {"set::extract and a search", DOES(keep(s.set.contains(0))), DOES(keep(s.set.extract(s.last).empty()))},

    {"a struct's copy", write_large, DOES(s.another = s.large)},
    {"a struct's clearing", write_large, DOES(s.large = {})},
    {"a pair assigned from a call", write_pair, DOES(s.pair = make_pair())},
    {"a large struct assigned from a call", write_large, DOES(s.large = make_large())},
    {"a pair initialised from a call", write_pair, DOES(new (&s.pair) Pair(make_pair())), HiddenBy::gcc},
    {"a pair passed by value", write_pair, DOES(take(s.pair)), optimising_new_gcc},
    {"three bytes passed by value", DOES(s.small.b = 1), DOES(take(s.small)), either_optimising},
    {"three bytes assigned from a call", DOES(s.small.b = 1), DOES(s.small = make_small()), optimising_clang},
    {"a large struct passed by value", write_large, DOES(take(s.large)), either_optimising},
};
// NOLINTEND(bugprone-unsafe-functions, bugprone-not-null-terminated-result)
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace

std::span<const Race> races() { return table; }

void write_own_member() {
  Pair pair{};
  lend(&pair, sizeof pair);
  pair.b = 1;
  take_back();
}

void write_own_element() {
  long numbers[4]{};  // NOLINT(modernize-avoid-c-arrays): a std::array's are reached through a call
  lend(numbers, sizeof numbers);
  numbers[2] = 1;
  take_back();
}

}  // namespace tpe::testing
