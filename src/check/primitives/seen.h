#pragma once

#include "src/check/call.h"
#include "src/check/real.h"

// Replaces a compiled function with one that first reports its `accesses`, which may use `call` and the parameters.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TPE_SEEN(Result, name, symbol, parameters, arguments, accesses) \
  Result name parameters asm(symbol);                                   \
  Result name parameters {                                              \
    if (Call call; call) accesses;                                      \
    return TPE_REAL_NAMED(name, symbol, nullptr) arguments;             \
  }
// NOLINTEND(bugprone-macro-parentheses)
