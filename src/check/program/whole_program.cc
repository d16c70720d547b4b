#include "src/check/program/whole_program.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <iostream>
#include <ranges>
#include <sstream>

#include "src/check/loaded.h"
#include "src/check/outside_heap.h"
#include "src/check/primitives/primitives.h"
#include "src/check/process.h"

// NOLINTBEGIN(concurrency-mt-unsafe): one thread of a run goes on at a time

namespace tpe::checking {
namespace {

constexpr Address first_mapping = 0x3000'0000'0000;

// Above any real one. Tests that run side by side, and name their files by it, get different ones.
pid_t process_id_for(std::uint64_t seed, const std::vector<std::string>& arguments) {
  constexpr pid_t first = 5'000'000;
  engine::Fingerprint mixed{seed, std::hash<std::string>()(arguments.front().substr(arguments.front().rfind('/') + 1))};
  for (const std::string& argument : arguments | std::views::drop(1)) mixed.add(std::hash<std::string>()(argument));
  mixed.add(0);
  return first + static_cast<pid_t>(mixed.low % (first - most_threads));
}

mode_t current_file_mask() {
  const mode_t mask = umask(0);
  umask(mask);
  return mask;
}

// A program may change its arguments and its environment, so they go where the image holds them.
char** copy_for_image(const std::vector<std::string>& texts) {
  auto* const copies = static_cast<char**>(__libc_calloc(texts.size() + 1, sizeof(char*)));
  for (std::size_t i = 0; i < texts.size(); ++i) {
    copies[i] =
        static_cast<char*>(std::memcpy(__libc_malloc(texts[i].size() + 1), texts[i].c_str(), texts[i].size() + 1));
  }
  return copies;
}

// A prebuilt library's might take locks that cannot be followed.
std::vector<void (*)()> list_finalisers() {
  std::vector<void (*)()> finalisers;
  for (const Loaded& library : Loaded::all()) {
    if (!library.mentions("__tsan_init") || library.holds(address_of(&outside_heap))) continue;
    std::ranges::reverse_copy(library.dynamic_array<void (*)()>(DT_FINI_ARRAY, DT_FINI_ARRAYSZ),
                              std::back_inserter(finalisers));
  }
  return finalisers;
}

std::string quoted_for_shell(const std::string& word) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || std::strchr("_-+=:,./@%", c) != nullptr; };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + "'";
}

}  // namespace

// What is loaded or worked out once need not be again in each run.
void WholeProgram::prepare_c_library() {
  static const locale_t users_locale [[maybe_unused]] = newlocale(LC_ALL_MASK, "", nullptr);
  tzset();
  try {
    throw std::exception();
  } catch (const std::exception&) {
    (void)std::fflush(nullptr);
  }
  (void)on_exit(finish_exit, nullptr);
  (void)std::at_quick_exit(finish_quick_exit);
}

WholeProgram::WholeProgram(Launch launch, std::uint64_t given_seed, const Spool& spool, Streams::Printing printing)
    : seed(given_seed),
      process_id(process_id_for(seed, launch.arguments)),
      streams(spool, printing),
      launch_(std::move(launch)),
      directory_(move_aside(open(".", O_PATH | O_CLOEXEC))),
      file_mask_(current_file_mask()),
      initialisers_(Loaded::all().front().dynamic_array<Initialiser>(DT_INIT_ARRAY, DT_INIT_ARRAYSZ)),
      finalisers_(list_finalisers()) {
  for (int number = 1; number < NSIG; ++number) sigaction(number, nullptr, &first_signal_actions_[number]);
  (void)std::signal(SIGPIPE, SIG_IGN);  // a write sends the program its own
  std::srand(static_cast<unsigned>(seed));
  std::vector<std::string> environment;
  for (char** each = environ; *each != nullptr; ++each) environment.emplace_back(*each);
  environ = copy_for_image(environment);
  argv_ = copy_for_image(launch_.arguments);
  outside_heap.measure_what_it_left();
}

// On the thread that searches, once the checker has borrowed all that it needs.
void WholeProgram::take_image() {
  std::ostringstream() << 0.5;  // as a report will. The first stream sets a once flag, which would be a step till then
  streams.take_stock();
  library_changes_ = Libraries::count_changes();
  image_.emplace();
}

void WholeProgram::begin_run() {
  if (!image_) take_image();
  signal_actions = first_signal_actions_;
  pending_signals = 0;
}

void WholeProgram::run() {
  const auto argc = static_cast<int>(launch_.arguments.size());
  for (const Initialiser initialise : initialisers_) initialise(argc, argv_, environ);
  std::exit(launch_.main(argc, argv_, environ));
}

// It was registered before any of the program's handlers, and so is called after them all.
void WholeProgram::finish_exit(int status, void* /*argument*/) {
  if (current == nullptr) return;
  for (void (*const finalise)() : whole_program->finalisers_) finalise();
  Call call;
  std::cout.flush();
  std::clog.flush();
  std::wcout.flush();
  (void)std::fflush(nullptr);
  end_process(call, status);
}

void WholeProgram::finish_quick_exit() {
  if (Call call; call) end_process(call, whole_program->quick_exit_status);
}

void WholeProgram::end_run(Outcome& outcome) {
  if (Libraries::count_changes() != library_changes_) {
    outcome.finding = {check::Failure::unsupported,
                       "the program loads a library, which would stay for the next run",
                       {},
                       "Link with it, or name it in LD_PRELOAD."};
  }
  if (outcome.finding) (void)fflush_unlocked(stdout);  // a thread that was abandoned may hold its lock
  if (outcome.finding) printed_in_failures_[outcome.schedule] = streams.printed_in_this_run();
  if (!printed_first_) printed_first_ = streams.printed_in_this_run();
  undo_run();
}

void WholeProgram::undo_run() {
  image_->restore();
  streams.restore();
  std::ignore = fchdir(directory_);
  umask(file_mask_);
  if (bytes_mapped_ > 0) munmap(std::bit_cast<void*>(first_mapping), std::exchange(bytes_mapped_, 0));
}

const Streams::Printed& WholeProgram::printed(const std::optional<engine::Schedule>& failure) const {
  static const Streams::Printed nothing;
  if (failure && printed_in_failures_.contains(*failure)) return printed_in_failures_.at(*failure);
  return printed_first_ ? *printed_first_ : nothing;
}

std::string WholeProgram::command_to_replay(const std::string& schedule) const {
  std::string command = "TPE_CHECK_OPTIONS=" + quoted_for_shell(launch_.options_for_replay + "replay=" + schedule);
  for (const std::string& argument : launch_.arguments) command += " " + quoted_for_shell(argument);
  return command;
}

std::string WholeProgram::failure_with_status(int status) const {
  return launch_.is_a_test && status == 1 ? "the test fails, as its output says"
                                          : "the program exits with status " + std::to_string(status);
}

// With a page between each two, which nothing may use.
Address WholeProgram::place_for_mapping(std::size_t size) {
  constexpr std::size_t room = std::size_t{1} << 44;
  if (size >= room - bytes_mapped_) return 0;
  return first_mapping + std::exchange(bytes_mapped_, bytes_mapped_ + ((size / page_size) + 2) * page_size);
}

}  // namespace tpe::checking

// NOLINTEND(concurrency-mt-unsafe)
