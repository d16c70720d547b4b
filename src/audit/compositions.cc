#include <array>
#include <filesystem>
#include <sstream>

#include "src/audit/side_checks.h"

namespace tpe::audit {
namespace {

// Each of its runs has a time limit of its own.
std::string all_output_of(Process& process) {
  std::string output;
  std::array<char, 4096> buffer{};
  while (const std::size_t size = process.read(buffer, Process::Clock::now() + std::chrono::hours(24))) {
    output.append(buffer.data(), size);
  }
  return output;
}

}  // namespace

Compositions::Compositions(std::uint64_t seed, int programs) {
  const auto player = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../composition/composition";
  if (std::filesystem::exists(player))
    process_.emplace(std::vector<std::string>{player, "search", std::to_string(seed), std::to_string(programs)});
}

SideCheck Compositions::await_result() {
  if (!process_) return {.account = "//src/composition is not beside this program\n"};
  std::istringstream lines(all_output_of(*process_));
  const std::string ending = process_->stop();

  SideCheck found;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string first;
    std::pair<std::string, std::uint64_t> row;
    if (words >> first >> row.first >> row.second && first == "tested") {
      found.tested.push_back(row);
    } else {
      found.account += line + '\n';
    }
  }
  const bool has_reported = !found.tested.empty();
  if (has_reported && ending == "exited with status 0") found.result = ExitCode::passed;
  if (has_reported && ending == "exited with status 1") found.result = ExitCode::violated;
  if (found.result == ExitCode::unfinished) found.account += "//src/composition " + ending + '\n';
  return found;
}

}  // namespace tpe::audit
