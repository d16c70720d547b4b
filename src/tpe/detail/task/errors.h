// Catching and describing whatever user code throws.
#pragma once

#include <exception>
#include <string>

#include "tpe/detail/platform/namespace.h"
#include "tpe/errors.h"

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

// With no memory for its message, std::bad_alloc takes its place.
template <class Error>
std::exception_ptr make_error() noexcept {
  try {
    return std::make_exception_ptr(Error());
  } catch (...) {
    return std::current_exception();
  }
}

// Whether it only says that the work was told to stop.
inline bool is_echo_of_cancel(const std::exception_ptr& error) noexcept {
  try {
    std::rethrow_exception(error);
  } catch (const Cancelled&) {
    return true;
  } catch (const Interrupted&) {
    return true;
  } catch (...) {
    return false;
  }
}

// `cause` is the factory's exception, or null if it returned an empty Thread.
inline std::string describe_start_failure(const std::exception_ptr& cause) {
  return std::string("no thread could be started (") + (cause ? what(cause) : "the factory returned none") + ")";
}

}  // namespace TPE_NAMESPACE::detail
