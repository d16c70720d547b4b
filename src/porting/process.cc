#include "src/porting/process.h"

#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <boost/process.hpp>
#include <boost/process/extend.hpp>
#include <climits>
#include <csignal>
#include <thread>

#include "src/formats/json_fwd.h"

namespace tpe::audit {
namespace {

namespace bp = boost::process;

std::atomic<pid_t> live_group = 0;

void end_group_and_die(int signal) {
  if (const pid_t group = live_group; group != 0) kill(-group, SIGKILL);
  (void)std::signal(signal, SIG_DFL);
  (void)std::raise(signal);
}

// The terminal signals only its foreground group, which the child has left.
void pass_on_fatal_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    if (std::signal(signal, end_group_and_die) == SIG_IGN) (void)std::signal(signal, SIG_IGN);
  }
}

struct PrepareChild : bp::extend::handler {
  void on_exec_setup(auto& /*executor*/) const {
    (void)std::signal(SIGPIPE, SIG_DFL);  // an ignored signal would stay ignored
    prctl(PR_SET_PDEATHSIG, SIGKILL);     // for a signal that the audit cannot catch
  }
};

void await(int descriptor, short events, Process::Clock::time_point deadline) {
  pollfd watched{descriptor, events, 0};
  for (auto now = Process::Clock::now(); now < deadline; now = Process::Clock::now()) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - now);
    if (poll(&watched, 1, static_cast<int>(left.count())) > 0) return;
  }
  throw Process::TimedOut();
}

}  // namespace

struct Process::Parts {
  bp::pipe input;
  bp::pipe output;
  bp::group group;
  bp::child child;
};

Process::Process(const std::vector<std::string>& command) : parts_(std::make_unique<Parts>()) {
  (void)std::signal(SIGPIPE, SIG_IGN);  // a child that has died must not take the audit with it
  pass_on_fatal_signals();
  const std::string& name = command.at(0);
  const std::string program = name.find('/') == std::string::npos ? bp::search_path(name).string() : name;
  if (program.empty()) throw BadInput("cannot start " + name + ": there is no such program on the PATH");
  try {
    parts_->child =
        bp::child(bp::exe = program, bp::args = std::vector(command.begin() + 1, command.end()),
                  (bp::std_in < parts_->input), (bp::std_out > parts_->output), parts_->group, PrepareChild());
  } catch (const bp::process_error& error) {
    throw BadInput("cannot start " + name + ": " + error.code().message());
  }
  live_group = parts_->group.native_handle();
}

Process::~Process() {
  if (parts_->group.valid()) stop();
}

void Process::write(std::string_view text, Clock::time_point deadline) {
  while (!text.empty()) {
    await(parts_->input.native_sink(), POLLOUT, deadline);
    // A pipe with room takes this much without blocking.
    const ssize_t written =
        ::write(parts_->input.native_sink(), text.data(), std::min<std::size_t>(text.size(), PIPE_BUF));
    if (written < 0) return;
    text.remove_prefix(static_cast<std::size_t>(written));
  }
}

std::size_t Process::read(std::span<char> buffer, Clock::time_point deadline) {
  await(parts_->output.native_source(), POLLIN, deadline);
  return static_cast<std::size_t>(parts_->output.read(buffer.data(), static_cast<int>(buffer.size())));
}

std::string Process::stop() {
  bp::child& child = parts_->child;
  parts_->input.close();
  std::error_code already_gone;
  const auto deadline = Clock::now() + std::chrono::seconds(1);
  while (child.running(already_gone) && Clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  const bool has_left = !child.running(already_gone);
  parts_->group.terminate(already_gone);
  live_group = 0;
  child.wait(already_gone);
  if (!has_left) return "closed its output";
  return (WIFEXITED(child.native_exit_code()) ? "exited with status " : "was killed by signal ") +
         std::to_string(child.exit_code());
}

}  // namespace tpe::audit
