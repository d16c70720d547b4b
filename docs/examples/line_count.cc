// Prints how many lines each file under a directory has, in no particular order, and stops at the first error. The
// scope holds the walk back, so memory stays flat however large the tree is.
#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <syncstream>
#include <system_error>

#include "tpe/tpe.h"

namespace {

namespace fs = std::filesystem;

void print_line_count(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), path.string());
  const auto lines = std::count(std::istreambuf_iterator<char>(file), {}, '\n');
  std::osyncstream(std::cout) << lines << ' ' << path.string() << '\n';
}

void walk(const fs::path& root) {
  tpe::ThreadPoolExecutor pool;
  tpe::TaskScope scope(pool, 64);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    if (entry.is_directory() || entry.is_other()) continue;
    const tpe::Future<void> count = scope.submit([path = entry.path()] { print_line_count(path); });
    if (count.is_cancelled()) break;  // an earlier one has failed
  }
  scope.join();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: line_count DIRECTORY\n";
    return 2;
  }
  // NOLINTNEXTLINE(concurrency-mt-unsafe): under `bazel run`, this is where the command was typed
  if (const char* directory = std::getenv("BUILD_WORKING_DIRECTORY")) fs::current_path(directory);
  walk(argv[1]);
  return std::cout.flush() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "line_count: " << error.what() << '\n';
  return 1;
}
