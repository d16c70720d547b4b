#include "tests/check/guest/uninstrumented.h"

#include <mutex>
#include <thread>

namespace prebuilt {

void count_unseen() {
  static std::mutex mutex;
  [[maybe_unused]] static int count = 0;
  const std::lock_guard lock(mutex);
  ++count;
}

void race_unseen() {
  int count = 0;
  std::thread other([&] { ++count; });
  ++count;
  other.join();
}

}  // namespace prebuilt
