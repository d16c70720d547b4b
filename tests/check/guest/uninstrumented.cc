#include "tests/check/guest/uninstrumented.h"

#include <mutex>

namespace prebuilt {

void count_unseen() {
  static std::mutex mutex;
  [[maybe_unused]] static int count = 0;
  const std::lock_guard lock(mutex);
  ++count;
}

}  // namespace prebuilt
