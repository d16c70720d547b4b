#include "tpe/detail/platform/library.h"

#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace TPE_NAMESPACE::detail {

constinit Library this_library;

[[maybe_unused]] static const int counts_forks = pthread_atfork(nullptr, nullptr, [] { ++this_library.forks; });

void end_forked_worker() noexcept {
  (void)std::fputs("tpe: the child of a fork left the task that forked it, without exec or _exit\n", stderr);
  std::_Exit(EXIT_FAILURE);
}

void refuse_other_library(const char* thing) {
  throw std::logic_error(
      std::string("tpe: this ") + thing +
      " was made by another copy of the library. A program and its plugins can share tasks and pools "
      "only if they all link one shared libtpe");
}

}  // namespace TPE_NAMESPACE::detail
