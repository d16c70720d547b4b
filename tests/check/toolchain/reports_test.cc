// Annotations, suppressions, reach, and what a report says of a race.
#include <atomic>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <thread>

#include "tests/check/toolchain/verdicts.h"

// NOLINTBEGIN(bugprone-reserved-identifier): ThreadSanitizer's names
extern "C" {
void AnnotateHappensBefore(const char* file, int line, void* address);
void AnnotateHappensAfter(const char* file, int line, void* address);
void AnnotateBenignRaceSized(const char* file, int line, void* address, long size, const char* why);
void AnnotateIgnoreReadsBegin(const char* file, int line);
void AnnotateIgnoreReadsEnd(const char* file, int line);
void __tsan_mutex_pre_lock(void* lock, unsigned flags);
void __tsan_mutex_post_lock(void* lock, unsigned flags, int levels);
int __tsan_mutex_pre_unlock(void* lock, unsigned flags);
void __tsan_mutex_post_unlock(void* lock, unsigned flags);
void __tsan_external_write(void* object, void* caller, void* tag);
void __tsan_switch_to_fiber(void* fiber, unsigned flags);
const char* __tsan_default_suppressions() { return "race:racy_by_default"; }
}
// NOLINTEND(bugprone-reserved-identifier)

namespace sloppy {
int total = 0;
[[gnu::noinline]] void add(int& count) { ++count; }
[[gnu::noinline]] void add_twice(int& count) { add(count), add(count); }
[[gnu::noinline]] void racy_by_default(int& count) { count += 2; }
}  // namespace sloppy

namespace {

using namespace tpe::check;
using namespace tpe::testing;
using Function = std::function<void()>;

constexpr auto relaxed = std::memory_order_relaxed;

void at_once(const Function& first, const Function& second) {
  std::thread other(second);
  first();
  other.join();
}

Function race_of(void (*first)(int&), void (*second)(int&)) {
  return [=] {
    int count = 0;
    at_once([&] { first(count); }, [&] { second(count); });
  };
}

[[gnu::noinline]] void add_carefully(int& count) { count += 3; }

// ---- Annotations ----

TEST(an_annotated_order_is_believed) {
  const auto hand_over = [](bool is_annotated) {
    std::atomic<bool> is_ready = false;
    int data = 0;
    const auto give = [&] { data = 1, AnnotateHappensBefore("", 0, &data), is_ready.store(true, relaxed); };
    at_once(give, [&] {
      if (!is_ready.load(relaxed)) return;
      if (is_annotated) AnnotateHappensAfter("", 0, &data);
      expect(data == 1);
    });
  };
  check_passed(explore([&] { hand_over(true); }), "annotations");
  check_race(explore([&] { hand_over(false); }));
}

TEST(an_annotated_lock_orders_but_must_exclude) {
  const auto count_under_lock = [](bool is_mended) {
    std::atomic<bool> is_held = false;
    int count = 0;
    const auto add = [&] {
      __tsan_mutex_pre_lock(&is_held, 0);
      while (is_mended ? is_held.exchange(true, relaxed) : is_held.load(relaxed)) {
      }
      is_held.store(true, relaxed);
      __tsan_mutex_post_lock(&is_held, 0, 0);
      ++count;
      __tsan_mutex_pre_unlock(&is_held, 0);
      is_held.store(false, relaxed);
      __tsan_mutex_post_unlock(&is_held, 0);
    };
    at_once(add, add);
  };
  check_passed(explore([&] { count_under_lock(true); }), "annotations");
  check_failure(explore([&] { count_under_lock(false); }), Failure::expectation, "held twice");
}

TEST(a_race_is_excused_only_where_an_annotation_says) {
  const auto ignored = [](int& count) {
    AnnotateIgnoreReadsBegin("", 0), sloppy::add(count), AnnotateIgnoreReadsEnd("", 0);
  };
  const auto no_longer = [](int& count) { AnnotateIgnoreReadsBegin("", 0), AnnotateIgnoreReadsEnd("", 0), ++count; };
  check_passed(explore(race_of(ignored, add_carefully)), "annotations");
  check_race(explore(race_of(no_longer, add_carefully)));
  const auto benign = [](long size) {
    int count = 0;
    AnnotateBenignRaceSized("", 0, &count, size, "");
    at_once([&] { ++count; }, [&] { ++count; });
  };
  check_passed(explore([&] { benign(sizeof(int)); }), "annotations");
  check_race(explore([&] { benign(sizeof(int) - 1); }));
}

TEST(the_rest_of_the_interface_has_its_meaning_or_is_refused) {
  const auto write = [](int& count) { __tsan_external_write(&count, nullptr, nullptr); };
  check_race(explore(race_of(write, write)));
  check_failure(explore([] { __tsan_switch_to_fiber(nullptr, 0); }), Failure::unsupported, "__tsan_switch_to_fiber");
}

// ---- Suppressions ----

TEST(a_suppression_matches_either_stack_and_a_pass_names_it) {
  const Function body = race_of(sloppy::add_twice, add_carefully);
  for (const std::string line : {"race:sloppy::add_twice", "race:^sloppy::*twice", "race:add_carefully",
                                 "race_top:sloppy::add", "race:reports_test.cc$"}) {
    const Report report =
        explore(body, {.suppressions = "# A comment\r\n\r\nrace:unused\n deadlock:other\n" + line + " \r\n"});
    check_passed(report, "suppressed by " + line + "\n");
    CHECK(report.explanation.find("unused") == std::string::npos);
  }
  for (const char* line :
       {"", "race:^add_twice", "race:add_twice$", "race_top:add_twice", "mutex:sloppy", "race:sl?ppy"}) {
    check_race(explore(body, {.suppressions = line}));
  }
  const auto add_to_total = [](int& /*count*/) { add_carefully(sloppy::total); };
  check_passed(explore(race_of(add_to_total, add_to_total), {.suppressions = "race:sloppy::total"}));
  check_passed(explore(race_of(sloppy::racy_by_default, add_carefully)), "race:racy_by_default");
}

TEST(a_suppressed_access_hides_no_other) {
  constexpr Options none{};
  const Options options{.suppressions = "race:sloppy::"};
  const auto before = [](int& count) { add_carefully(count), sloppy::add(count); };
  const auto after = [](int& count) { sloppy::add(count), add_carefully(count); };
  const auto across_a_step = [](int& count) { add_carefully(count), std::atomic<int>().store(1), sloppy::add(count); };
  for (const auto both : {+before, +after, +across_a_step}) {
    check_race(explore(race_of(both, add_carefully), options));
    const Report report = explore(race_of(add_carefully, both), options);
    check_failure(report, Failure::data_race, "\", options)");
    CHECK_EQUAL(replay(race_of(add_carefully, both), report.schedule, options).explanation, report.explanation);
  }
  check_race(replay(race_of(sloppy::add, sloppy::add), "-", none));
  const auto use_after_free = [] {
    auto owner = std::make_unique<int>();
    int* const volatile count = owner.get();
    owner.reset();
    sloppy::add(*count);
  };
  check_failure(explore(use_after_free, options), Failure::use_after_free, "after it was freed");
}

TEST(a_bad_suppression_is_refused_with_its_line) {
  const auto error_for = [](const char* text) {
    return message_of<std::invalid_argument>([text] { (void)explore([] {}, {.suppressions = text}); });
  };
  CHECK_CONTAINS(error_for("race:a\n\nboost::lockfree\r\n"), "line 3: \"boost::lockfree\" does not begin with a kind");
  CHECK_CONTAINS(error_for("race"), "does not begin with a kind");
  CHECK_CONTAINS(error_for("race: "), "has no pattern");
}

// ---- reach ----

TEST(reach_counts_runs_and_not_calls) {
  std::uint64_t early_runs = 0;
  const auto body = [&] {
    std::atomic<bool> is_set = false;
    const auto look = [&] {
      if (is_set) ++early_runs, reach("@ was #1"), reach("@ was #1");
    };
    at_once(look, [&] { is_set = true; });
    reach("end");
  };
  CHECK_EQUAL(explore(body, {.preemptions = 0}).reached("@ was #1"), 0);
  const Report report = explore(body);
  CHECK(early_runs > 0 && early_runs < report.schedules);
  CHECK_EQUAL(report.reached("@ was #1"), early_runs);
  CHECK_EQUAL(report.reached("end"), report.schedules);
  check_passed(report, "Reached \"@ was #1\" in " + std::to_string(early_runs) + " run");
  check_failure(explore([] { reach("first"), expect(false); }), Failure::expectation, "Reached \"first\" in 1 run.");
  CHECK_THROWS(std::logic_error, reach("outside"));
}

// ---- Reports. The rest of this file has the names and lines that they are to show ----

#line 1 "project/c++/first.cc"
void publish(int& data, std::atomic<std::size_t>& flag, std::memory_order order) {
  data = 1;
  flag.store(7, order);
}
#line 1 "project/src/engine/second.cc"
void consume(const int& data, std::atomic<std::size_t>& flag, std::memory_order order) {
  if (flag.load(order) == 0) return;
  expect(data == 1);
}
#line 1 "home/src/tpe/tests/include/c++/third.cc"
void convert() {
  const std::atomic<std::size_t> size = 7;
  const std::size_t seen = size;
  expect(seen == 0);
}
#line 1 "reports_test.cc"

std::string report_on(std::memory_order store, std::memory_order load) {
  return explore([=] {
           int data = 0;
           std::atomic<std::size_t> flag = 0;
           at_once([&] { publish(data, flag, store); }, [&] { consume(data, flag, load); });
         })
      .explanation;
}

// The row of the lanes that has these words, with its runs of spaces made one.
std::string row_with(const std::string& report, const std::string& words) {
  const std::size_t found = report.find(words, report.find("\n\n"));
  CPPUNIT_ASSERT_MESSAGE(report, found != std::string::npos);
  std::string row;
  for (std::size_t i = report.rfind('\n', found) + 3; report[i] != '\n'; ++i) {
    if (report[i] != ' ' || report[i + 1] != ' ') row += report[i];
  }
  return row;
}

TEST(a_race_shows_both_accesses_and_the_orders_to_strengthen) {
  const std::string report = report_on(relaxed, relaxed);
  CHECK_EQUAL(row_with(report, "writes it"), "first.cc:2 writes it");
  CHECK_EQUAL(row_with(report, "reads it"), "second.cc:3 reads it: FAILS");
  CHECK(report.rfind("writes it") < report.rfind("stores 7 in atomic A"));
  CHECK_CONTAINS(report, "main writes atomic A, and needs release, at first.cc:3");
  CHECK_CONTAINS(report, "thread 1 reads atomic A, and needs acquire, at second.cc:2");
  CHECK_CONTAINS(report_on(std::memory_order_release, relaxed), "main writes atomic A with release at first.cc:3");
  CHECK_CONTAINS(report_on(relaxed, std::memory_order_acquire), "reads atomic A with acquire at second.cc:2");
}

TEST(a_conversion_is_a_load) {
  CHECK_EQUAL(row_with(explore(convert).explanation, "loads"), "third.cc:3 loads 7 from atomic A");
}

}  // namespace
