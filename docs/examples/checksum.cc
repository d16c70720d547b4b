// Prints what `cksum` would for every regular file under a directory, in no particular order. Symbolic links are not
// followed. The queue is bounded and the walk waits for room, so memory stays flat however large the tree is.
#include <array>
#include <atomic>
#include <boost/crc.hpp>
#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <syncstream>
#include <system_error>

#include "tpe/tpe.h"

namespace {

namespace fs = std::filesystem;

std::atomic<bool> has_failed = false;

void complain(const fs::path& path, const std::error_code& error) {
  std::osyncstream(std::cerr) << "checksum: " << path.string() << ": " << error.message() << '\n';
  has_failed = true;
}

// POSIX's CRC is of the bytes, then of their number.
void print_checksum(const fs::path& path) {
  boost::crc_optimal<32, 0x04C11DB7, 0, 0xFFFFFFFF, false, false> crc;
  std::ifstream file(path, std::ios::binary);
  std::array<char, 1 << 16> block;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::uintmax_t size = 0;
  while (file.read(block.data(), block.size()).gcount() > 0) {
    crc.process_bytes(block.data(), static_cast<std::size_t>(file.gcount()));
    size += static_cast<std::uintmax_t>(file.gcount());
  }
  if (!file.eof()) return complain(path, {errno, std::generic_category()});
  for (std::uintmax_t rest = size; rest != 0; rest >>= 8) crc.process_byte(static_cast<unsigned char>(rest));
  std::osyncstream(std::cout) << crc.checksum() << ' ' << size << ' ' << path.string() << '\n';
}

void walk(const fs::path& directory, tpe::ThreadPoolExecutor& pool) {
  try {
    for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
      if (entry.is_symlink()) continue;
      if (entry.is_directory()) walk(entry.path(), pool);
      if (entry.is_regular_file()) pool.execute([path = entry.path()] { print_checksum(path); });
    }
  } catch (const fs::filesystem_error& error) {
    complain(directory, error.code());
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: checksum DIRECTORY\n";
    return 2;
  }
  // NOLINTNEXTLINE(concurrency-mt-unsafe): under `bazel run`, this is where the command was typed
  if (const char* directory = std::getenv("BUILD_WORKING_DIRECTORY")) fs::current_path(directory);

  tpe::ThreadPoolExecutor pool({.queue = tpe::bounded_queue(256), .rejection_policy = tpe::block_policy()});
  walk(argv[1], pool);
  pool.close();
  return has_failed || !std::cout.flush() ? 1 : 0;
} catch (const std::exception& error) {
  std::cerr << "checksum: " << error.what() << '\n';
  return 1;
}
