// The steady clock. Only timings and expiry read it, and the audit's scenarios use neither.
#pragma once

#include <chrono>

#include "tpe/detail/platform/namespace.h"

namespace TPE_NAMESPACE::detail::platform {

inline std::chrono::nanoseconds now() { return std::chrono::steady_clock::now().time_since_epoch(); }

}  // namespace TPE_NAMESPACE::detail::platform
