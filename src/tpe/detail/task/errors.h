// Catching and describing whatever user code throws.
#pragma once

#include <exception>
#include <string>

#include "tpe/detail/platform/namespace.h"

namespace TPE_NAMESPACE::detail {

// Inside `catch (...)`. pthread_exit and pthread_cancel unwind the stack with something that is no C++ exception, and
// that aborts the process if it is swallowed, so this throws it on.
inline std::exception_ptr current_error() {
  std::exception_ptr error = std::current_exception();
  if (!error) throw;
  return error;
}

// Valid for as long as `error`.
inline const char* what(const std::exception_ptr& error) noexcept {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& exception) {
    return exception.what();
  } catch (...) {
    return "an exception not derived from std::exception";
  }
}

// `cause` is the factory's exception, or null if it returned an empty Thread.
inline std::string describe_start_failure(const std::exception_ptr& cause) {
  return std::string("no thread could be started (") + (cause ? what(cause) : "the factory returned none") + ")";
}

}  // namespace TPE_NAMESPACE::detail
