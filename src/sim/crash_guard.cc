#include "src/sim/crash_guard.h"

#include <sys/time.h>

#include <array>
#include <csetjmp>
#include <cstddef>
#include <mutex>

namespace tpe::sim {
namespace {

constexpr time_t seconds_between_looks = 5;

sigjmp_buf way_out;
volatile std::sig_atomic_t is_guarding = 0;
volatile std::sig_atomic_t has_progressed = 0;

void on_crash(int signal) {
  if (is_guarding != 0) siglongjmp(way_out, signal);
  (void)std::signal(signal, SIG_DFL);
  (void)std::raise(signal);
}

void on_timer(int signal) {
  if (is_guarding != 0 && has_progressed == 0) siglongjmp(way_out, signal);
  has_progressed = 0;
}

// On a stack of its own, since the crash may be an overflow; and unblocked, since the handler may never return.
void handle(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK | SA_NODEFER | SA_RESTART;
  sigaction(signal, &action, nullptr);
}

void install_handlers() {
  static std::array<std::byte, std::size_t{64} * 1024> memory;
  const stack_t stack{.ss_sp = memory.data(), .ss_flags = 0, .ss_size = memory.size()};
  sigaltstack(&stack, nullptr);
  for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE}) handle(signal, on_crash);
  handle(stuck_signal, on_timer);
  const itimerval timer{{seconds_between_looks, 0}, {seconds_between_looks, 0}};
  setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

}  // namespace

int run_guarded(const std::function<void()>& body) {
  static std::once_flag installed;
  std::call_once(installed, install_handlers);
  struct Guarding {
    ~Guarding() { is_guarding = 0; }
  } const guarding;
  const int signal = sigsetjmp(way_out, 0);
  if (signal != 0) return signal;
  note_progress();
  is_guarding = 1;
  body();
  return 0;
}

void note_progress() noexcept { has_progressed = 1; }

}  // namespace tpe::sim
