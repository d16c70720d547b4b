// The signals that a whole program sends itself. The real handlers are the checker's, so the program's are only kept in
// a table, and are called from here.
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <csignal>
#include <cstring>

#include "src/check/primitives/system_call.h"

namespace tpe::checking {
namespace {

using Signals = std::uint64_t;

bool is_signal(int signal) { return signal > 0 && signal < NSIG; }
Signals only(int signal) { return Signals{1} << (signal - 1); }
Signals signals_in(const sigset_t& set) { return set.__val[0] & ~only(SIGKILL) & ~only(SIGSTOP); }

// What every call in this file works on.
Object& signal_table() { return Call::run().object_at(&whole_program->signal_actions); }

void step_to_signals(const SystemCall& system) {
  system.call.step(system.action, &signal_table(), Call::Kind::change);
  system.call.change(signal_table());
}

void handle(Call& call, int signal) {
  struct sigaction& in_table = whole_program->signal_actions[signal];
  const struct sigaction action = in_table;
  const bool is_harmless = signal == SIGCHLD || signal == SIGURG || signal == SIGWINCH || signal == SIGCONT;
  if (action.sa_handler == SIG_IGN || (action.sa_handler == SIG_DFL && is_harmless)) return;
  if (action.sa_handler == SIG_DFL) {
    const char* const name = sigabbrev_np(signal);
    call.fail(check::Failure::crash, "a thread got SIG" + (name == nullptr ? std::to_string(signal) : name),
              "causes it");
  }
  if ((action.sa_flags & SA_RESETHAND) != 0) in_table.sa_handler = SIG_DFL;
  Thread& self = call.thread();
  const Signals blocked = self.blocked_signals;
  self.blocked_signals |= signals_in(action.sa_mask) | ((action.sa_flags & SA_NODEFER) != 0 ? 0 : only(signal));
  self.acquire(signal_table().released);
  siginfo_t info{};
  info.si_signo = signal;
  info.si_pid = id_of_thread(0);
  call.call_back([&] {
    (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(signal, &info, nullptr) : action.sa_handler(signal);
  });
  self.blocked_signals = blocked;
}

// Takes one of those that are pending for the thread or the process, or returns 0.
int take_pending(Thread& thread, Signals wanted) {
  for (Signals* const pending : {&thread.pending_signals, &whole_program->pending_signals}) {
    if ((*pending & wanted) == 0) continue;
    const int signal = std::countr_zero(*pending & wanted) + 1;
    *pending &= ~only(signal);
    return signal;
  }
  return 0;
}

void handle_pending(Call& call) {
  while (const int signal = take_pending(call.thread(), ~call.thread().blocked_signals)) handle(call, signal);
}

void leave_pending(Call& call, Signals& pending, int signal) {
  pending |= only(signal);
  call.thread().release(signal_table().released);
  for (Thread* const waiter : std::exchange(signal_table().waiters, {})) waiter->is_woken = true;
}

// Linux would rather give it to main, so the handler's races with other threads are excused.
void signal_process(Call& call, int signal) {
  const auto takes_it = [&](const Thread* thread) {
    return !thread->has_ended && (thread->blocked_signals & only(signal)) == 0;
  };
  if (std::ranges::none_of(Call::run().threads(), takes_it))
    return leave_pending(call, whole_program->pending_signals, signal);
  const int is_for_another = call.thread().index != 0 || !takes_it(&call.thread()) ? 1 : 0;
  Call::run().caveats().has_signalled_process |= is_for_another != 0;
  call.thread().handlers_for_process += is_for_another;
  handle(call, signal);
  call.thread().handlers_for_process -= is_for_another;
}

Word raises(SystemCall& system) {
  if (system.number(0) == 0) return 0;
  if (!is_signal(system.number(0))) return fail_with(EINVAL);
  step_to_signals(system);
  raise_signal(system.call, system.number(0));
  return 0;
}

Word kills(SystemCall& system) {
  if (whole_program == nullptr || (system.number(0) != id_of_thread(0) && system.number(0) != 0)) return steps(system);
  if (system.number(1) == 0) return 0;
  if (!is_signal(system.number(1))) return fail_with(EINVAL);
  step_to_signals(system);
  signal_process(system.call, system.number(1));
  return 0;
}

Word kills_thread(SystemCall& system) {
  const int signal = system.number(1);
  if (whole_program == nullptr) system.call.refuse("pthread_kill cannot be scheduled");
  if (!is_signal(signal)) return signal == 0 ? 0 : EINVAL;
  step_to_signals(system);
  Thread& target = thread_of(system.call, static_cast<pthread_t>(system.words[0]));
  if (&target != &system.call.thread() && !target.has_ended && (target.blocked_signals & only(signal)) == 0)
    system.call.refuse("pthread_kill interrupts another thread, which cannot be scheduled");
  leave_pending(system.call, target.pending_signals, signal);
  handle_pending(system.call);
  return 0;
}

int exchange_action(const SystemCall& system, const struct sigaction* action, struct sigaction* former) {
  const int signal = system.number(0);
  if (!is_signal(signal) || (action != nullptr && (signal == SIGKILL || signal == SIGSTOP))) return fail_with(EINVAL);
  step_to_signals(system);
  struct sigaction& in_table = whole_program->signal_actions[signal];
  const struct sigaction before = action == nullptr ? in_table : std::exchange(in_table, *action);
  if (former != nullptr) *former = before;
  system.call.thread().release(signal_table().released);
  return 0;
}

Word sets_action(SystemCall& system) {
  return exchange_action(system, system.pointer<struct sigaction>(1), system.pointer<struct sigaction>(2));
}

template <unsigned flags>
Word sets_handler(SystemCall& system) {
  struct sigaction action{};
  action.sa_handler = system.pointer<void(int)>(1);
  action.sa_flags = static_cast<int>(flags);
  return std::bit_cast<Word>(exchange_action(system, &action, &action) == 0 ? action.sa_handler : SIG_ERR);
}

Word sets_thread_mask(SystemCall& system) {
  const int how = system.number(0);
  const sigset_t* const given = system.pointer<sigset_t>(1);
  if (given != nullptr && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) return EINVAL;
  Signals& blocked = system.call.thread().blocked_signals;
  const Signals before = blocked;
  if (given != nullptr) {
    const Signals named = signals_in(*given);
    blocked = how == SIG_SETMASK ? named : how == SIG_BLOCK ? before | named : before & ~named;
  }
  if (auto* const former = system.pointer<sigset_t>(2)) *former = {{before}};
  system.call.read(signal_table());
  handle_pending(system.call);
  return 0;
}

Word sets_mask(SystemCall& system) { return sets_thread_mask(system) == 0 ? 0 : fail_with(EINVAL); }

Word awaits_signal(SystemCall& system) {
  Thread& self = system.call.thread();
  step_to_signals(system);
  int signal = 0;
  while ((signal = take_pending(self, signals_in(*system.pointer<sigset_t>(0)))) == 0) {
    self.is_woken = false;
    signal_table().waiters.push_back(&self);
    system.call.step(system.action, &signal_table(), Call::Kind::change, {.until_set = &self.is_woken});
    system.call.change(signal_table());
  }
  self.acquire(signal_table().released);
  system.call.touch_for_caller(system.pointer(1), sizeof signal, Touch::write);
  *system.pointer<int>(1) = signal;
  return 0;
}

// The checker needs the real one.
Word sets_signal_stack(SystemCall& system) {
  if (auto* const former = system.pointer<stack_t>(1)) *former = {nullptr, SS_DISABLE, 0};
  return 0;
}

Word cannot_see_signals(SystemCall& system) {
  system.call.refuse("a thread " + std::string(system.action.done) + ", which cannot be scheduled");
}

}  // namespace

void raise_signal(Call& call, int signal) {
  call.read(signal_table());
  call.thread().pending_signals |= only(signal);
  handle_pending(call);
}

TPE_PROGRAM_CALL(sigaction, sets_action)
TPE_PROGRAM_CALL(signal, sets_handler<SA_RESTART>)
TPE_PROGRAM_CALL(__sysv_signal, sets_handler<SA_RESETHAND | SA_NODEFER>)
TPE_PROGRAM_CALL(pthread_sigmask, sets_thread_mask)
TPE_PROGRAM_CALL(sigprocmask, sets_mask)
TPE_PROGRAM_CALL(sigaltstack, sets_signal_stack)
TPE_PROGRAM_CALL(sigwait, awaits_signal)
TPE_PROGRAM_CALL(raise, raises)
TPE_SYSTEM_CALL(kill, kills)
TPE_SYSTEM_CALL(pthread_kill, kills_thread)

TPE_PROGRAM_CALL(signalfd, cannot_see_signals)
TPE_PROGRAM_CALL(sigtimedwait, cannot_see_signals)
TPE_PROGRAM_CALL(sigpending, cannot_see_signals)

}  // namespace tpe::checking
