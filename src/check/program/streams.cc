#include "src/check/program/streams.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "src/check/process.h"

namespace tpe::checking {
namespace {

constexpr std::size_t most_input = std::size_t{256} << 20;
constexpr std::size_t piece_size = 65'536;

struct stat status_of(int descriptor) {
  struct stat file{};
  fstat(descriptor, &file);
  return file;
}

bool is_same_file(int one, int other) {
  return status_of(one).st_dev == status_of(other).st_dev && status_of(one).st_ino == status_of(other).st_ino;
}

// With an offset of its own.
int reopen(int descriptor) {
  return move_aside(open(("/proc/self/fd/" + std::to_string(descriptor)).c_str(), O_RDONLY | O_CLOEXEC));
}

int new_file() { return move_aside(memfd_create("tpe", MFD_CLOEXEC)); }

std::vector<int> open_descriptors() {
  std::vector<int> numbers;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd"))
    numbers.push_back(std::stoi(entry.path().filename()));
  std::erase_if(numbers, [](int number) { return fcntl(number, F_GETFD) < 0; });  // the listing's own
  std::ranges::sort(numbers);
  return numbers;
}

std::string written_to(int file) {
  std::string text(static_cast<std::size_t>(std::max<off_t>(lseek(file, 0, SEEK_CUR), 0)), 0);
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(pread(file, text.data(), text.size(), 0), 0)));
  return text;
}

}  // namespace

void write_all(int descriptor, std::string_view text) {
  for (ssize_t count = 0; !text.empty() && (count = write(descriptor, text.data(), text.size())) > 0;)
    text.remove_prefix(static_cast<std::size_t>(count));
}

std::string read_all(int descriptor) {
  std::string text;
  std::string piece(piece_size, 0);
  for (ssize_t count = 0; (count = read(descriptor, piece.data(), piece.size())) > 0;)
    text.append(piece, 0, static_cast<std::size_t>(count));
  return text;
}

Spool::Spool() {
  const struct stat input = status_of(STDIN_FILENO);
  const bool is_null = S_ISCHR(input.st_mode) && input.st_rdev == makedev(1, 3);
  if (input.st_mode == 0 || S_ISREG(input.st_mode) || is_null) return;
  source_ = copy_aside(STDIN_FILENO);
  copy_ = new_file();
}

int Spool::open_whole() const {
  std::string piece(piece_size, 0);
  for (ssize_t count = 0; (count = read(source_, piece.data(), piece.size())) != 0;) {
    if (count < 0 || std::cmp_greater(status_of(copy_).st_size, most_input)) return -1;
    write_all(copy_, std::string_view(piece).substr(0, static_cast<std::size_t>(count)));
  }
  return reopen(copy_);
}

Streams::Streams(const Spool& spool, Printing printing)
    : spool_(spool), real_output_(copy_aside(STDOUT_FILENO)), real_errors_(copy_aside(STDERR_FILENO)) {
  for (const int number : open_descriptors()) {
    if (number >= first_descriptor_aside) break;
    const bool is_only_read = number == STDIN_FILENO || (fcntl(number, F_GETFL) & O_ACCMODE) == O_RDONLY;
    const bool is_input = is_only_read && S_ISREG(status_of(number).st_mode);
    replace(number, is_input ? reopen(number) : copy_aside(number), is_input ? lseek(number, 0, SEEK_CUR) : -1);
  }
  if (std::array<int, 2> ends{}; spool.is_needed() && pipe2(ends.data(), O_CLOEXEC) == 0) {
    move_aside(ends[1]);
    replace(STDIN_FILENO, stand_in_for_input_ = move_aside(ends[0]), -1);
  }
  if (printing == Printing::held_back) {
    replace(STDOUT_FILENO, held_output_ = new_file(), 0);
    replace(STDERR_FILENO, held_errors_ = is_same_file(real_output_, real_errors_) ? held_output_ : new_file(), 0);
  }
}

void Streams::replace(int number, int replacement, off_t offset) {
  std::erase_if(inherited_, [number](const Inherited& each) { return each.number == number; });
  inherited_.push_back({number, replacement, offset});
  dup2(replacement, number);
  if (offset >= 0) lseek(number, offset, SEEK_SET);
}

void Streams::take_stock() { open_ = open_descriptors(); }

bool Streams::fetch_input() {
  if (stand_in_for_input_ < 0 || !is_same_file(stand_in_for_input_, STDIN_FILENO)) return true;
  const int whole = spool_.open_whole();
  if (whole < 0) return false;
  dup2(whole, stand_in_for_input_);
  close(whole);
  replace(STDIN_FILENO, std::exchange(stand_in_for_input_, -1), 0);
  return true;
}

Streams::Printed Streams::printed_in_this_run() const {
  return {written_to(held_output_), held_errors_ == held_output_ ? "" : written_to(held_errors_)};
}

void Streams::restore() const {
  if (is_left_to_original_) return;
  unsigned next = 0;
  for (const int kept : open_) {
    if (std::cmp_greater(kept, next)) close_range(next, static_cast<unsigned>(kept) - 1, 0);
    next = static_cast<unsigned>(kept) + 1;
  }
  close_range(next, ~0U, 0);
  for (const Inherited& each : inherited_) {
    dup2(each.original, each.number);
    if (each.offset >= 0) lseek(each.number, each.offset, SEEK_SET);
  }
}

bool Streams::is_checkers(int descriptor) const {
  return descriptor >= first_descriptor_aside && std::ranges::binary_search(open_, descriptor);
}

void Streams::show(const Printed& printed) const {
  write_all(real_output_, printed.output);
  write_all(real_errors_, printed.errors);
}

}  // namespace tpe::checking
