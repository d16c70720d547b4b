#include "src/porting/adapter.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <sstream>
#include <system_error>
#include <thread>
#include <utility>

namespace tpe::audit {
namespace {

struct Pipe {
  Pipe() {
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  }
  std::array<int, 2> ends{};
};

}  // namespace

Adapter::Adapter(std::vector<std::string> command, double timeout_seconds) : timeout_(timeout_seconds) {
  (void)std::signal(SIGPIPE, SIG_IGN);
  stream_.exceptions(std::ios::badbit);  // lets underflow's failures through
  const auto [child_input, requests] = Pipe().ends;
  const auto [replies, child_output] = Pipe().ends;
  requests_ = requests;
  replies_ = replies;

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, child_input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, child_output, STDOUT_FILENO);
  posix_spawnattr_t attributes;  // a group of its own, so that a wrapper script's children can be ended with it
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  const int error = posix_spawnp(&process_, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(child_input);
  close(child_output);
  if (error != 0) throw BadInput("cannot start " + command[0] + ": " + std::generic_category().message(error));
}

Adapter::~Adapter() {
  if (process_ != 0) stop();
  close(replies_);
}

Json Adapter::ask(const Json& request) {
  deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(timeout_);
  // A request is far shorter than PIPE_BUF, so a pipe with room takes it whole. If the adapter is gone, the read says
  // so.
  const std::string line = to_line(request) + "\n";
  await(requests_, POLLOUT);
  [[maybe_unused]] const ssize_t written = write(requests_, line.data(), line.size());
  std::optional<Json> reply = lines_.next();
  if (!reply) throw AdapterFailure("the adapter " + stop() + " instead of replying");
  return *std::move(reply);
}

Adapter::int_type Adapter::underflow() {
  await(replies_, POLLIN);
  const ssize_t size = read(replies_, buffer_.data(), buffer_.size());
  if (size <= 0) return traits_type::eof();
  setg(buffer_.data(), buffer_.data(), buffer_.data() + size);
  return traits_type::to_int_type(buffer_[0]);
}

void Adapter::await(int descriptor, short events) const {
  pollfd watched{descriptor, events, 0};
  for (auto now = Clock::now(); now < deadline_; now = Clock::now()) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline_ - now);
    if (poll(&watched, 1, static_cast<int>(left.count())) > 0) return;
  }
  std::ostringstream message;
  message << "the adapter did not reply within " << timeout_.count()
          << " s. It must write one line for each request, and flush it";
  throw AdapterFailure(message.str());
}

// Closes its input, gives it a second to leave, and says how it ended.
std::string Adapter::stop() {
  close(requests_);
  const pid_t process = std::exchange(process_, 0);
  siginfo_t ending{};
  for (int i = 0; i < 100 && ending.si_pid == 0; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    waitid(P_PID, static_cast<id_t>(process), &ending, WEXITED | WNOHANG | WNOWAIT);
  }
  kill(-process, SIGKILL);
  waitpid(process, nullptr, 0);
  if (ending.si_pid == 0) return "closed its output";
  return (ending.si_code == CLD_EXITED ? "exited with status " : "was killed by signal ") +
         std::to_string(ending.si_status);
}

}  // namespace tpe::audit
