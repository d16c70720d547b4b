// .ci/compilers builds this in ways that once hid it, and reads what it prints.
#include <atomic>
#include <iostream>
#include <mutex>
#include <thread>

#include "tpe/check.h"

int main() {
  const tpe::check::Report faulty = tpe::check::explore([] {
    std::atomic<int> count = 0;
    std::jthread other([&] { count = count + 1; });
    count = count + 1;
    other.join();
    tpe::check::expect(count == 2);
  });
  const tpe::check::Report correct = tpe::check::explore([] {
    int count = 0;
    std::mutex mutex;
    const auto add = [&] {
      const std::lock_guard lock(mutex);
      ++count;
    };
    const std::jthread first(add);
    const std::jthread second(add);
  });
  std::cout << faulty.failure << ", " << correct.verdict << '\n' << correct;
}
