// tpe::check, turned on tpe. TPE_PREEMPTIONS is the bound.
#include <atomic>
#include <chrono>
#include <thread>

#include "tests/check/library/programs.h"
#include "tests/support/cppunit.h"
#include "tpe/tpe.h"

namespace {

using namespace std::chrono_literals;
using namespace tpe::check;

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

// ---- The second core, which only a search of this length gets ----

// The threads take their turns in each of 720 orders. The copy begins with the last, which alone calls `at_last`.
void take_turns(const std::function<void()>& at_last) {
  std::atomic<int> order = 0;
  std::vector<std::jthread> threads;
  for (int i = 1; i <= 6; ++i) threads.emplace_back([&, i] { order = (order * 10) + i; });
  std::this_thread::sleep_for(1s);
  threads.clear();
  for (std::atomic<int> steps = 0; ++steps < 6000;) {
  }
  if (order == 654'321) at_last();
}

TEST(a_second_core_loses_no_failure_and_no_effect) {
  const Options options{.preemptions = 0, .time_limit = 1h};
  CHECK_EQUAL(explore([] { take_turns([] { expect(false); }); }, options).failure, Failure::expectation);
  bool has_got_there = false;
  CHECK(explore([&] { take_turns([&] { has_got_there = true; }); }, options).passed());
  CHECK(has_got_there);
}

// ---- The real platform ----

TEST(the_real_locks_parker_and_spin_keep_their_promises) {
  require_all(tpe::testing::platform_programs(), [](Options& /*options*/) {});
}

TEST(the_scenarios_pass_on_the_real_locks_and_spins) {
  require_all(tpe::testing::scenario_programs(), [](Options& options) {
    options.random_runs = std::int64_t{TPE_PREEMPTIONS} * TPE_PREEMPTIONS * 20;
    options.early_timeouts = 2;
    options.inside_tpe_locks = true;
  });
}

}  // namespace
