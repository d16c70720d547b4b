// tpe::check, turned on tpe. TPE_PREEMPTIONS is the bound.
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "tests/check/library/programs.h"
#include "tests/support/cppunit.h"
#include "tpe/tpe.h"

namespace {

using namespace std::chrono_literals;
using namespace tpe::check;
namespace platform = tpe::detail::platform;

void require_pass(const std::string& name, const std::function<void()>& body, Options options) {
  options.time_limit = 1h;
  const Report report = explore(body, options);
  CPPUNIT_ASSERT_MESSAGE(name + ": " + report.explanation, report.passed());
}

void require_all(const std::vector<tpe::testing::LibraryProgram>& programs,
                 const std::function<void(Options&)>& adjust) {
  for (auto [name, body, options] : programs) {
    adjust(options);
    require_pass(name, body, options);
  }
}

void search(Options& options) { options.preemptions = TPE_PREEMPTIONS; }

TEST(the_scenarios_have_no_race_and_no_dangling_use) { require_all(tpe::testing::scenario_programs(), search); }
TEST(nor_has_the_rest_of_the_interface) { require_all(tpe::testing::other_programs(), search); }

// ---- The real platform ----

// The spins end by the clock, so time must be able to move while other threads can run.
constexpr Options real_platform{.spurious_wakes = 1, .early_timeouts = 1, .inside_tpe_locks = true};

template <class Mutex>
void three_threads_count() {
  Mutex mutex;
  int count = 0;
  const auto add = [&] {
    const std::lock_guard lock(mutex);
    ++count;
  };
  std::jthread second(add);
  std::jthread third(add);
  add();
  second.join();
  third.join();
  expect(count == 3);
}

TEST(the_real_mutexes_exclude) {
  require_pass("Mutex", three_threads_count<platform::Mutex>, real_platform);
  require_pass("BriefMutex", three_threads_count<platform::BriefMutex>, real_platform);
}

TEST(the_real_parker_keeps_a_permit_and_a_deadline) {
  const auto hands_over = [] {
    platform::Parker parker;
    int data = 0;
    const std::jthread other([&] {
      data = 1;
      parker.unpark();
    });
    platform::Deadline never(tpe::forever);
    parker.park(never);
    expect(data == 1);
  };
  const auto times_out = [] {
    platform::Parker parker;
    platform::Deadline deadline(1s);
    parker.park(deadline);
    expect(deadline.has_passed());
  };
  require_pass("a permit", hands_over, real_platform);
  require_pass("a deadline", times_out, real_platform);
}

TEST(the_real_spin_ends_whether_or_not_its_condition_comes) {
  const auto body = [] {
    std::atomic<bool> is_ready = false;
    const std::jthread other([&] { is_ready = choose(2) == 1; });
    platform::spin_briefly([&] { return is_ready.load(); });
  };
  require_pass("a spin", body, {.inside_tpe_locks = true});
}

TEST(the_scenarios_pass_on_the_real_locks_and_spins) {
  require_all(tpe::testing::scenario_programs(), [](Options& options) {
    options.random_runs = std::int64_t{TPE_PREEMPTIONS} * TPE_PREEMPTIONS * 20;
    options.early_timeouts = 2;
    options.inside_tpe_locks = true;
  });
}

}  // namespace
