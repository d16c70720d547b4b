#include "src/check/program/google_test.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

// NOLINTBEGIN(concurrency-mt-unsafe): before there is a second thread

namespace tpe::checking::google_test {
namespace {

bool is_flag(const std::string& argument, const std::string& name) {
  return argument == "--gtest_" + name || argument.starts_with("--gtest_" + name + "=");
}

bool has_flag(const Arguments& arguments, const std::string& name) {
  return std::ranges::any_of(arguments, [&](const std::string& each) { return is_flag(each, name); });
}

Arguments without_flag(Arguments arguments, const std::string& name) {
  std::erase_if(arguments, [&](const std::string& each) { return is_flag(each, name); });
  return arguments;
}

std::size_t number_in_environment(const char* name, std::size_t otherwise) {
  const char* const text = std::getenv(name);
  return text == nullptr ? otherwise : std::strtoul(text, nullptr, 10);
}

}  // namespace

bool runs_no_test(const Arguments& arguments) {
  return has_flag(arguments, "list_tests") ||
         std::ranges::count(arguments, "--help") + std::ranges::count(arguments, "-h") > 0;
}

Share take_over_environment() {
  const Share share{number_in_environment("GTEST_SHARD_INDEX", 0),
                    std::max<std::size_t>(number_in_environment("GTEST_TOTAL_SHARDS", 1), 1)};
  if (const char* const status = std::getenv("GTEST_SHARD_STATUS_FILE")) std::ofstream(status).flush();
  for (const char* name : {"GTEST_SHARD_INDEX", "GTEST_TOTAL_SHARDS", "GTEST_SHARD_STATUS_FILE", "GTEST_OUTPUT",
                           "XML_OUTPUT_FILE", "TEST_PREMATURE_EXIT_FILE"})
    unsetenv(name);
  return share;
}

// A line "Suite." is followed by a line "  Test" for each of its tests. Either may end in a comment.
std::vector<std::string> tests_in_listing(const std::string& listing, const Arguments& arguments) {
  const bool runs_disabled =
      has_flag(arguments, "also_run_disabled_tests") || number_in_environment("GTEST_ALSO_RUN_DISABLED_TESTS", 0) != 0;
  std::vector<std::string> tests;
  std::string suite;
  std::istringstream lines(listing);
  for (std::string line; std::getline(lines, line);) {
    line = line.substr(0, line.find("  #"));
    if (!line.starts_with("  ")) {
      suite = line.ends_with('.') && line.find(' ') == std::string::npos ? line : "";
      continue;
    }
    const std::string name = suite + line.substr(2);
    const bool is_disabled = name.starts_with("DISABLED_") || name.find(".DISABLED_") != std::string::npos ||
                             name.find("/DISABLED_") != std::string::npos;
    if (!suite.empty() && (runs_disabled || !is_disabled)) tests.push_back(name);
  }
  return tests;
}

bool asks_for_report_file(const Arguments& arguments) { return has_flag(arguments, "output"); }

Arguments arguments_for_listing(const Arguments& arguments) {
  Arguments listing = without_flag(arguments, "output");
  listing.emplace_back("--gtest_list_tests");
  return listing;
}

Arguments arguments_for_test(const Arguments& arguments, const std::string& test) {
  Arguments alone = without_flag(without_flag(arguments, "output"), "filter");
  alone.push_back("--gtest_filter=" + test);
  return alone;
}

bool says_skipped(const std::string& output) { return output.find("[  SKIPPED ]") != std::string::npos; }

}  // namespace tpe::checking::google_test

// NOLINTEND(concurrency-mt-unsafe)
