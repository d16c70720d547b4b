// Each kind of access that a compiler may hide. .ci/compilers builds accesses.cc at every level of optimisation.
#pragma once

#include <cstddef>
#include <span>

namespace tpe::testing {

struct Shared;

// Runs `first` on one thread and `second` on another, with nothing to order them.
using Access = void (*)(Shared&);

// The compilers that may miss it. docs/check/limits.md lists the same.
enum class HiddenBy { none, gcc, clang };

struct Race {
  const char* name;
  Access first;
  Access second;
  HiddenBy hidden_by = HiddenBy::none;
};

Shared* new_shared();
void delete_shared(Shared* shared);
std::span<const Race> races();

// Each writes a part of one of its own locals while that is lent.
void write_own_member();
void write_own_element();

// These are in another file, so that they stay calls.
struct Small {
  char a, b, c;
};
struct Pair {
  long a, b;
};
struct Large {
  long a, b, c, d, e, f, g, h, i;
};
Small make_small();
Pair make_pair();
Large make_large();
void take(Small small);
void take(Pair pair);
void take(Large large);
void keep(long result);
void lend(void* local, std::size_t size);  // to a thread that writes all of it
void take_back();

}  // namespace tpe::testing
