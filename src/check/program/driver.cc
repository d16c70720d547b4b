// What a program that was linked for checking does when it is run: it searches itself, or each of its tests in a
// process of its own, and exits with the verdict.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include "src/check/conduct.h"
#include "src/check/loaded.h"
#include "src/check/outside_heap.h"
#include "src/check/process.h"
#include "src/check/program/google_test.h"
#include "src/check/program/options_text.h"
#include "src/check/program/start.h"
#include "src/check/program/whole_program.h"
#include "src/check/symbols.h"

namespace tpe::checking {
namespace {

using check::Report;
using google_test::Arguments;

// What became of one search. A test's process tells it by its exit status, which for that reason is no usual one.
enum class Result { passed = 100, skipped, failed, cut_off, unsupported, lost };
constexpr std::array result_names = {"passed     ", "skipped    ", "FAILED     ",
                                     "CUT OFF    ", "UNSUPPORTED", "NO VERDICT "};

constexpr double least_time_to_list = 3;  // in seconds

enum class ExitStatus { passed, failed, bad_options, no_verdict };

[[noreturn]] void exit_with(ExitStatus status, const std::string& complaint = {}) {
  if (!complaint.empty()) write_all(STDERR_FILENO, "tpe::check: " + complaint + "\n");
  _exit(static_cast<int>(status));
}

ExitStatus status_for(const std::vector<Result>& results) {
  if (std::ranges::count(results, Result::failed) > 0) return ExitStatus::failed;
  return std::ranges::any_of(results, [](Result each) { return each > Result::failed; }) ? ExitStatus::no_verdict
                                                                                         : ExitStatus::passed;
}

Result result_of(const Report& report) {
  if (report.verdict == check::Verdict::cut_off) return Result::cut_off;
  if (report.verdict == check::Verdict::passed) return Result::passed;
  return report.failure == check::Failure::unsupported ? Result::unsupported : Result::failed;
}

bool ends_within_line(const Streams::Printed& printed) {
  const std::string& last = printed.errors.empty() ? printed.output : printed.errors;
  return !last.empty() && last.back() != '\n';
}

ProgramOptions options_from_environment() {
  const char* const text = std::getenv("TPE_CHECK_OPTIONS");  // NOLINT(concurrency-mt-unsafe)
  try {
    return parse_program_options(text == nullptr ? "" : text);
  } catch (const std::invalid_argument& error) {
    exit_with(ExitStatus::bad_options, std::string("TPE_CHECK_OPTIONS: ") + error.what());
  }
}

// Throws std::runtime_error with the reason.
void require_that_it_can_be_searched() {
  if (const std::string obstacle = Libraries::obstacle(); !obstacle.empty()) throw std::runtime_error(obstacle);
  if (!Loaded::all().front().mentions("__tsan_init"))
    throw std::runtime_error("the program has no instrumentation. Compile it with tpe-cc or tpe-c++ too");
  if (ThreadStatus().threads_of_process() > 1)
    throw std::runtime_error("a shared library's initialiser has started a thread. Link that library statically");
  if (!is_in_checker(address_of(dlsym(RTLD_DEFAULT, "_Znwm"))))
    throw std::runtime_error("the program replaces operator new, which the checker would use too");
}

class Driver {
 public:
  explicit Driver(const check::detail::Start& start) : start_(start), arguments_(start.argv, start.argv + start.argc) {}

  ExitStatus search() const { return start_.has_google_test ? search_suite() : status_for({search_once(arguments_)}); }

 private:
  Result search_once(const Arguments& arguments) const {
    const Streams::Printing printing = given_.replay ? Streams::Printing::direct : Streams::Printing::held_back;
    whole_program = new WholeProgram({start_.main, arguments, given_.needed_for_replay, start_.has_google_test},
                                     given_.options.seed, spool_, printing);
    const check::detail::Program program{[] { whole_program->run(); }, nullptr, nullptr, check::detail::Build::either};
    const auto print = [](const std::string& text) { whole_program->streams.show({{}, text}); };
    const Report report =
        conduct(program, given_.options, [this](Explorer& explorer) { return follow_plan(explorer); }, print);
    const Streams::Printed& printed = whole_program->printed(
        report.schedule.empty() ? std::nullopt : std::optional(parse_full_schedule(report.schedule).choices));
    whole_program->streams.show(printed);
    print((ends_within_line(printed) ? "\ntpe::check: " : "tpe::check: ") + report.explanation);
    return report.passed() && start_.has_google_test && google_test::says_skipped(printed.output) ? Result::skipped
                                                                                                  : result_of(report);
  }

  Report follow_plan(Explorer& explorer) const {
    if (given_.replay) return explorer.replay(given_.replay->choices);
    return given_.options.random_runs > 0 ? explorer.sample() : explorer.search_then_sample();
  }

  // One test alone stays in this process, where a debugger is.
  ExitStatus search_suite() const {
    const google_test::Share share = google_test::take_over_environment();
    const std::vector<std::string> tests = list_tests();
    if (tests.empty()) exit_with(ExitStatus::no_verdict, "the program has GoogleTest, but lists no test to run");
    if (given_.replay && tests.size() > 1)
      exit_with(ExitStatus::bad_options, "a schedule belongs to one test. Name it with --gtest_filter");
    if (google_test::asks_for_report_file(arguments_))
      write_all(STDERR_FILENO, "tpe::check: --gtest_output is ignored, since that file would tell of one run only\n");
    if (tests.size() == 1 && share.shards == 1)
      return status_for({search_once(google_test::arguments_for_test(arguments_, tests.front()))});

    symbol_at(reinterpret_cast<Address>(start_.main));  // which reads the debugging information once for them all
    std::vector<Result> results;
    std::string summary;
    for (std::size_t i = share.shard; i < tests.size(); i += share.shards) {
      results.push_back(search_apart(tests[i]));
      summary += std::string("  ") +
                 result_names.at(static_cast<std::size_t>(results.back()) - static_cast<std::size_t>(Result::passed)) +
                 "  " + tests[i] + "\n";
    }
    write_all(STDERR_FILENO, "\ntpe::check: " + std::to_string(std::ranges::count(results, Result::passed)) + " of " +
                                 count_of(results.size(), "test") + " passed\n" + summary);
    return status_for(results);
  }

  Result search_apart(const std::string& test) const {
    const int status =
        in_child([&] { _exit(static_cast<int>(search_once(google_test::arguments_for_test(arguments_, test)))); });
    const auto result = static_cast<Result>(WIFEXITED(status) ? WEXITSTATUS(status) : 0);
    return result >= Result::passed && result < Result::lost ? result : Result::lost;
  }

  std::vector<std::string> list_tests() const {
    const int listing = memfd_create("listing", MFD_CLOEXEC);
    const int status = in_child([&] {
      Arguments arguments = google_test::arguments_for_listing(arguments_);
      std::vector<char*> argv;
      for (std::string& argument : arguments) argv.push_back(argument.data());
      argv.push_back(nullptr);
      dup2(listing, STDOUT_FILENO);
      alarm(static_cast<unsigned>(std::clamp(given_.options.time_limit.count(), least_time_to_list, 1e9)));
      execv("/proc/self/exe", argv.data());
    });
    lseek(listing, 0, SEEK_SET);
    const std::string text = read_all(listing);
    close(listing);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
      exit_with(ExitStatus::no_verdict, "the program does not list its tests within the time limit\n" + text);
    if (status != 0) exit_with(ExitStatus::no_verdict, "the program fails to list its tests\n" + text);
    return google_test::tests_in_listing(text, arguments_);
  }

  // Returns its status.
  static int in_child(const std::function<void()>& work) {
    const pid_t child = fork();
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      work();
      exit_with(ExitStatus::no_verdict);
    }
    int status = -1;
    if (child > 0) waitpid(child, &status, 0);
    return status;
  }

  const check::detail::Start start_;
  const Arguments arguments_;
  const ProgramOptions given_ = options_from_environment();
  const Spool spool_;
};

}  // namespace
}  // namespace tpe::checking

void tpe::check::detail::search_program(const Start& start) {
  using namespace checking;
  if (start.has_google_test && google_test::runs_no_test({start.argv, start.argv + start.argc})) return;
  try {
    WholeProgram::prepare_c_library();
    outside_heap.move_apart();
    const Driver driver(start);
    require_that_it_can_be_searched();
    exit_with(driver.search());
  } catch (const std::exception& error) {
    const std::string text = "tpe::check: " + refusal(error.what()).explanation;
    whole_program != nullptr ? whole_program->streams.show({{}, text}) : write_all(STDERR_FILENO, text);
    exit_with(ExitStatus::no_verdict);
  }
}
