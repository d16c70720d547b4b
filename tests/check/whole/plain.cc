// plain CASE: small C++ programs with a main of their own. libraries_test.py says what each must come to.
#include <atomic>
#include <sstream>
#include <string_view>
#include <thread>

#include "tests/check/guest/uninstrumented.h"

namespace {

// The first stream that is made beside other threads goes through a once flag of the standard library's.
int loses_a_count_after_formatting() {
  std::atomic<int> count = 0;
  const auto add = [&] {
    std::ostringstream() << 1;
    count = count + 1;
  };
  std::thread other(add);
  add();
  other.join();
  return count == 2 ? 0 : 1;
}

int calls_prebuilt_code(bool has_other_thread) {
  prebuilt::count_unseen();
  const std::jthread other([] {});
  if (has_other_thread) prebuilt::count_unseen();
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view name = argc > 1 ? argv[1] : "";
  if (name == "formats") return loses_a_count_after_formatting();
  if (name == "locks_unseen_alone") return calls_prebuilt_code(false);
  if (name == "locks_unseen") return calls_prebuilt_code(true);
  return 2;
}
