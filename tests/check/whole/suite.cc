// A GoogleTest suite that knows nothing of tpe. Some of its tests are flaky on purpose.
#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <thread>

namespace {

template <class Work>
void on_two_threads(Work work) {
  std::thread other(work);
  work();
  other.join();
}

[[maybe_unused]] const bool has_started =
    std::getenv("HANGS_AT_START") == nullptr || pause() == 0;  // NOLINT(concurrency-mt-unsafe)

std::atomic<int> registries = 0;

struct Registry {
  Registry() { ++registries; }
  std::string name = "a name that is too long to be kept inline";
};

Registry& by_static() {
  static Registry registry;
  return registry;
}

Registry& by_once_flag() {
  static std::once_flag flag;
  static std::unique_ptr<Registry> registry;
  std::call_once(flag, [] { registry = std::make_unique<Registry>(); });
  return *registry;
}

// It does not look again once it has the lock.
Registry& by_one_check() {
  static std::atomic<Registry*> registry;
  static std::mutex mutex;
  if (registry == nullptr) {
    const std::lock_guard<std::mutex> lock(mutex);
    registry = new Registry;
  }
  return *registry;
}

void expect_one_registry(Registry& (*instance)()) {
  on_two_threads([instance] { EXPECT_FALSE(instance().name.empty()); });
  EXPECT_EQ(registries, 1);
}

TEST(Singleton, ByStatic) { expect_one_registry(by_static); }
TEST(Singleton, ByOnceFlag) { expect_one_registry(by_once_flag); }
TEST(Singleton, ByOneCheck) { expect_one_registry(by_one_check); }

TEST(Static, IsDestroyedUnderAThread) {
  by_static();
  std::thread([] { by_static().name.back() = '.'; }).detach();
}

TEST(Other, IsTooLarge) {
  std::atomic<int> count = 0;
  on_two_threads([&] {
    on_two_threads([&] {
      on_two_threads([&] {
        while (++count < 3000) {
        }
      });
    });
  });
}

TEST(Other, IsSkipped) { GTEST_SKIP(); }
TEST(Other, DISABLED_Fails) { FAIL(); }
TEST(Other, Forks) { EXPECT_DEATH(std::abort(), ""); }

class Counts : public testing::TestWithParam<int> {};

TEST_P(Counts, AtRandom) {
  const int first = static_cast<int>(std::random_device()() % 16);
  std::atomic<int> count = 0;
  while (count < first) ++count;
  on_two_threads([&] { count += GetParam(); });
  ASSERT_EQ(count, first + (2 * GetParam()));
}

INSTANTIATE_TEST_SUITE_P(Steps, Counts, testing::Values(1, 2));

}  // namespace
