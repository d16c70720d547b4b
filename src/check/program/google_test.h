// What the checker knows of GoogleTest: its flags, its environment and its listing. Nothing is linked with it, so any
// version will do.
#pragma once

#include <string>
#include <vector>

namespace tpe::checking::google_test {

using Arguments = std::vector<std::string>;

// As for --help and --gtest_list_tests.
bool runs_no_test(const Arguments& arguments);

struct Share {
  std::size_t shard = 0;
  std::size_t shards = 1;
};

// Removes what would make each run skip its test or write a file, and returns this process's share of the tests.
Share take_over_environment();

// Those that would run.
std::vector<std::string> tests_in_listing(const std::string& listing, const Arguments& arguments);

bool asks_for_report_file(const Arguments& arguments);
Arguments arguments_for_listing(const Arguments& arguments);
Arguments arguments_for_test(const Arguments& arguments, const std::string& test);

bool says_skipped(const std::string& output);

}  // namespace tpe::checking::google_test
