// A program whose every run is a life of its process: from the executable's initialisers, through main, to its exit.
// All the runs take place in one process, which is put back as it was after each. That is many times quicker than a
// fork.
#pragma once

#include <sys/types.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "src/check/program/image.h"
#include "src/check/program/streams.h"
#include "src/check/run.h"

namespace tpe::checking {

class WholeProgram {
 public:
  struct Launch {
    int (*main)(int, char**, char**) = nullptr;
    std::vector<std::string> arguments;
    std::string options_for_replay;  // those that a schedule does not hold, each followed by a colon
    bool is_a_test = false;          // of GoogleTest's
  };

  // While the C library's heap is still the only one: it may keep these there.
  static void prepare_c_library();

  WholeProgram(Launch launch, std::uint64_t given_seed, const Spool& spool, Streams::Printing printing);

  void begin_run();
  [[noreturn]] void run();
  void end_run(Outcome& outcome);

  // In the run that failed on that schedule, or else in the first.
  [[nodiscard]] const Streams::Printed& printed(const std::optional<engine::Schedule>& failure) const;

  [[nodiscard]] std::string command_to_replay(const std::string& schedule) const;
  [[nodiscard]] std::string failure_with_status(int status) const;

  // The same in every run.
  Address place_for_mapping(std::size_t size);

  const std::uint64_t seed;
  const pid_t process_id;
  Streams streams;
  std::array<struct sigaction, NSIG> signal_actions{};
  std::uint64_t pending_signals = 0;
  int quick_exit_status = 0;

 private:
  using Initialiser = void (*)(int, char**, char**);

  static void finish_exit(int status, void* /*argument*/);
  static void finish_quick_exit();
  void take_image();
  void undo_run();

  const Launch launch_;
  std::array<struct sigaction, NSIG> first_signal_actions_{};
  const int directory_;
  const mode_t file_mask_;
  const std::span<Initialiser> initialisers_;
  const std::vector<void (*)()> finalisers_;
  char** argv_ = nullptr;
  std::optional<Image> image_;
  std::uint64_t library_changes_ = 0;
  std::size_t bytes_mapped_ = 0;

  std::optional<Streams::Printed> printed_first_;
  std::map<engine::Schedule, Streams::Printed> printed_in_failures_;
};

// Null while a body is searched.
inline constinit WholeProgram* whole_program = nullptr;

}  // namespace tpe::checking
