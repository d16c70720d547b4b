#pragma once

#include <exception>
#include <string>

namespace tpe::detail {

inline std::string describe(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& exception) {
    return exception.what();
  } catch (...) {
    return "an exception not derived from std::exception";
  }
}

// `cause` is the factory's exception, or null if it returned an empty Thread.
inline std::string describe_spawn_failure(const std::exception_ptr& cause) {
  return "no thread could be started (" + (cause ? describe(cause) : "the factory returned none") + ")";
}

}  // namespace tpe::detail
