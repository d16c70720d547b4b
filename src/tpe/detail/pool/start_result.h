#pragma once

#include <exception>

#include "tpe/detail/platform/namespace.h"

namespace TPE_NAMESPACE::detail {

// How an attempt to add a worker ended.
struct StartResult {
  enum class Kind {
    added,
    refused,  // by the state or the bound
    failed,   // no thread was to be had
  };

  Kind kind = Kind::refused;
  std::exception_ptr cause{};  // of a failure; null if the factory returned an empty Thread

  [[nodiscard]] bool added() const { return kind == Kind::added; }
  [[nodiscard]] bool failed() const { return kind == Kind::failed; }
};

}  // namespace TPE_NAMESPACE::detail
