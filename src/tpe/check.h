// Runs ordinary C++ under every schedule of its threads. docs/check/README.md is the guide.
//
//   const tpe::check::Report report = tpe::check::explore([] { ... });
//   EXPECT_TRUE(report.passed()) << report;
#pragma once

#if defined(__SANITIZE_THREAD__)
#define TPE_CHECK_SEES_THIS_FILE
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define TPE_CHECK_SEES_THIS_FILE
#endif
#endif

#if !defined(TPE_CHECK_RUNTIME) && !(defined(TPE_CHECK) && defined(TPE_CHECK_SEES_THIS_FILE))
#error "tpe/check.h needs instrumented code: link CMake's tpe::check, or use Bazel's tpe_check_test"
#endif

#include <atomic>
#include <chrono>
#include <concepts>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <limits>
#include <map>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

// Later releases of libstdc++ keep std::string in the compiled library, where nothing is seen. This copy takes its
// place.
#if !defined(TPE_CHECK_RUNTIME) && defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE >= 15 && __cplusplus <= 202002L
template class std::basic_string<char>;
#endif

namespace tpe::check {
namespace detail {

// A copy of any string. With a std::string in its place, no Options could be constexpr.
class Text {
 public:
  constexpr Text() = default;

  template <std::convertible_to<std::string_view> String>
  Text(const String& text) {  // NOLINT(google-explicit-constructor)
    const std::string_view view = text;
    characters_.assign(view.begin(), view.end());
  }

  [[nodiscard]] std::string_view view() const { return {characters_.data(), characters_.size()}; }

 private:
  std::vector<char> characters_;
};

}  // namespace detail

// For `preemptions` and `stale_reads`.
inline constexpr int unbounded = std::numeric_limits<int>::max();

struct Options {
  // How often, in one run, a thread that could go on may be made to stand aside.
  int preemptions = 2;

  // In real time. A search that is not finished by then is cut off.
  std::chrono::duration<double> time_limit = std::chrono::seconds(60);

  // If not 0, this many random schedules (PCT) are run in place of the search.
  std::int64_t random_runs = 0;
  std::uint64_t seed = 1;

  // The most of each in one run.
  int spawn_failures = 0;
  int spurious_wakes = 0;
  int early_timeouts = 0;

  // A run that takes more steps than this is a livelock.
  int step_limit = 1'000'000;

  // This call does part `shard`, counted from 0, of a search that is split in `shards`.
  int shard = 0;
  int shards = 1;

  // Whether to skip schedules that lead to a state which has been searched already.
  bool reduce = true;

  // Whether to schedule the insides of tpe's own locks, parks and spins, in place of holding its pools to the model.
  bool inside_tpe_locks = false;

  // Races that are no failure, in the format of ThreadSanitizer's file: one to a line, such as "race:boost::lockfree".
  detail::Text suppressions{};

  // How many atomic operations in one run may meet an older store than the latest, where C++20 allows it.
  int stale_reads = 1;

  // How many calls of compare_exchange_weak and try_lock in one run may fail for no reason.
  int spurious_failures = 0;

  // Whether a long search may fork, to use a second core. It does so only if no run has had an effect outside itself.
  bool second_core = true;
};

enum class Verdict { passed, failed, cut_off };

enum class Failure {
  none,
  expectation,  // or an assert, or a misused lock
  exception,    // it left the body or a thread, or std::terminate was called
  deadlock,
  livelock,
  data_race,
  use_after_free,
  model,        // a tpe pool did what its model forbids
  unsupported,  // the program did something that cannot be checked
  crash,        // a fatal signal, or abort()
};

struct [[nodiscard]] Report {
  Verdict verdict = Verdict::cut_off;
  Failure failure = Failure::none;
  std::uint64_t schedules = 0;  // how often the body was run
  std::string schedule;         // of the failure, for replay()
  int preemptions = 0;          // in that schedule
  std::string explanation;      // what << prints

  std::map<std::string, std::uint64_t, std::less<>> labels{};  // of reach(), each with its number of runs
  int stale_reads = 0;                                         // in the failure's schedule

  [[nodiscard]] bool passed() const { return verdict == Verdict::passed; }

  // In how many runs reach(label) was called.
  [[nodiscard]] std::uint64_t reached(std::string_view label) const {
    const auto found = labels.find(label);
    return found == labels.end() ? 0 : found->second;
  }
};

std::ostream& operator<<(std::ostream& out, Verdict verdict);
std::ostream& operator<<(std::ostream& out, Failure failure);
std::ostream& operator<<(std::ostream& out, const Report& report);

namespace detail {

// What built the file that calls explore, which decides what cannot be seen.
enum class Build { gcc, clang, without_all_flags, either };

struct Program {
  std::function<void()> body;
  const void* wait_table;     // where the standard library counts the threads in atomic::wait, or null
  void (*probe)(bool& flag);  // writes the flag, which the checker sees unless the build dropped the instrumentation
  Build build;
};

template <class Body>
Program program_of(Body& body) {
#if defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE < 16
  const void* const wait_table = &std::__detail::__waiter_pool_base::_S_for(nullptr);
#else
  const void* const wait_table = nullptr;
#endif
#if __USE_FORTIFY_LEVEL > 0
  const Build build = Build::without_all_flags;
#elif defined(__clang__) && defined(TPE_CHECK_FLAGS_FOR_CLANG)
  const Build build = Build::clang;
#elif !defined(__clang__) && defined(TPE_CHECK_FLAGS_FOR_GCC)
  const Build build = Build::gcc;
#else
  const Build build = Build::without_all_flags;
#endif
  return {[&body] { body(); }, wait_table, [](bool& flag) { flag = true; }, build};
}

Report explore(const Program& program, const Options& options);
Report replay(const Program& program, std::string_view schedule, const Options& given);

}  // namespace detail

// Runs `body` once for each schedule, until one fails. Throws std::invalid_argument if an option makes no sense.
template <std::invocable Body>
Report explore(Body&& body, const Options& options = {}) {
  return detail::explore(detail::program_of(body), options);
}

// Runs `body` once, on the schedule of a report. Throws std::invalid_argument if the text is no schedule.
// Only the suppressions are taken from `options`, since the schedule holds the rest.
template <std::invocable Body>
Report replay(Body&& body, std::string_view schedule, const Options& options = {}) {
  return detail::replay(detail::program_of(body), schedule, options);
}

// The next three are for the body and its threads. Anywhere else they throw std::logic_error.

// Ends this run as a failure, unless `holds`.
void expect(bool holds, std::string_view message = {}, std::source_location where = std::source_location::current());

// Each of 0 to count - 1, in some run.
int choose(int count);

// Marks a place that the test was written to reach. Report::reached says in how many runs it was.
void reach(std::string_view label);

}  // namespace tpe::check
