#include "tpe/detail/platform/library.h"

#include <pthread.h>

#include <stdexcept>
#include <string>

namespace TPE_NAMESPACE::detail {

constinit Library this_library;

[[maybe_unused]] static const int counts_forks = pthread_atfork(nullptr, nullptr, [] { ++this_library.forks; });

void refuse_other_library(const char* thing) {
  throw std::logic_error(
      std::string("tpe: this ") + thing +
      " was made by another copy of the library. A program and its plugins can share tasks and pools "
      "only if they all link one shared libtpe");
}

}  // namespace TPE_NAMESPACE::detail
