#include "src/engine/crash_guard.h"

#include <sys/time.h>
#include <ucontext.h>

#include <array>
#include <atomic>
#include <csetjmp>
#include <mutex>
#include <span>

#include "src/engine/thread_pointer.h"

namespace tpe::engine {
namespace {

constexpr time_t seconds_between_looks = 5;
constexpr std::size_t handler_stack_size = std::size_t{64} * 1024;
constexpr std::array guarded_signals = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, stuck_signal};

sigjmp_buf way_out;
void* hosts_thread_pointer = nullptr;
volatile std::sig_atomic_t is_guarding = 0;
std::atomic<bool> progress = false;
std::uintptr_t instruction = 0;

std::atomic<bool> is_borrowed = false;
std::span<std::byte> handler_stack;
std::array<struct sigaction, NSIG> owners_actions;

[[noreturn]] void leave(int signal, [[maybe_unused]] void* context) {
#ifdef __x86_64__
  instruction = static_cast<std::uintptr_t>(static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
#endif
  if (thread_pointer() != hosts_thread_pointer) set_thread_pointer(hosts_thread_pointer);
  siglongjmp(way_out, signal);
}

void on_signal(int signal, siginfo_t* /*info*/, void* context) {
  // Only the guarded thread has this stack for its handlers.
  const bool is_guarded_thread =
      context >= handler_stack.data() && context < handler_stack.data() + handler_stack.size();
  const bool is_ours = is_guarding != 0 && (!is_borrowed || is_guarded_thread);
  if (signal == stuck_signal) {
    if (!is_borrowed && has_progressed()) return;
    if (is_ours) leave(signal, context);
    return;
  }
  if (is_ours) leave(signal, context);
  sigaction(signal, &owners_actions[signal], nullptr);
  (void)std::raise(signal);
}

// On a stack of its own, since the crash may be an overflow; and unblocked, since the handler may never return.
void take_signals(std::span<std::byte> memory, stack_t* owners_stack) {
  const stack_t stack{.ss_sp = memory.data(), .ss_flags = 0, .ss_size = memory.size()};
  sigaltstack(&stack, owners_stack);
  handler_stack = memory;
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : guarded_signals) {
    sigaction(signal, &action, &owners_actions[signal]);
    sigaddset(&signals, signal);
  }
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

void take_signals_for_good() {
  static std::array<std::byte, handler_stack_size> memory;
  take_signals(memory, nullptr);
  const itimerval timer{{seconds_between_looks, 0}, {seconds_between_looks, 0}};
  setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

}  // namespace

int run_guarded(const std::function<void()>& body) {
  static std::once_flag taken;
  if (!is_borrowed) std::call_once(taken, take_signals_for_good);
  struct Guarding {
    ~Guarding() { is_guarding = 0; }
  } const guarding;
  hosts_thread_pointer = thread_pointer();
  const int signal = sigsetjmp(way_out, 0);
  if (signal != 0) return signal;
  note_progress();
  is_guarding = 1;
  body();
  return 0;
}

void note_progress() noexcept { progress.store(true, std::memory_order_relaxed); }
bool has_progressed() noexcept { return progress.exchange(false, std::memory_order_relaxed); }
std::uintptr_t interrupted_at() noexcept { return instruction; }

// SIGPIPE is fatal only if the program has not said otherwise, which it may also do in a run.
BorrowedSignals::BorrowedSignals() : stack_(handler_stack_size) {
  is_borrowed = true;
  take_signals(stack_, &owners_stack_);
  sigaction(SIGPIPE, nullptr, &owners_actions[SIGPIPE]);
  if (owners_actions[SIGPIPE].sa_handler != SIG_DFL) return;
  struct sigaction ours{};
  sigaction(SIGSEGV, nullptr, &ours);
  sigaction(SIGPIPE, &ours, nullptr);
}

BorrowedSignals::~BorrowedSignals() {
  for (const int signal : guarded_signals) sigaction(signal, &owners_actions[signal], nullptr);
  struct sigaction for_pipes{};
  sigaction(SIGPIPE, nullptr, &for_pipes);
  if (for_pipes.sa_sigaction == on_signal) sigaction(SIGPIPE, &owners_actions[SIGPIPE], nullptr);
  sigaltstack(&owners_stack_, nullptr);
  is_borrowed = false;
}

}  // namespace tpe::engine
