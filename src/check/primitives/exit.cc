// The ends of a whole program. The C library's own exit runs the handlers, of which WholeProgram's is the last.
#include <algorithm>
#include <cstdlib>
#include <string>

#include "src/check/outside_heap.h"
#include "src/check/primitives/system_call.h"

extern "C" void* __dso_handle;  // NOLINT(bugprone-reserved-identifier): the ABI's name for this library

namespace tpe::checking {
namespace {

constexpr Action exits{"exits with status #"};

// The C library keeps its handlers under a lock.
Object& exit_handlers() { return Call::run().object_at(static_cast<const void*>(&whole_program)); }

void refuse_in_a_body(const Call& call, const std::string& name) {
  if (whole_program == nullptr) call.refuse(name + " would end the whole search");
}

Word exits_at_once(SystemCall& system) {
  refuse_in_a_body(system.call, "_exit");
  end_process(system.call, system.number(0));
}

}  // namespace

// Whatever another thread might still have done, it can do before this step.
void end_process(Call& call, int status) {
  constexpr int status_bits = 0xff;
  call.step(exits, nullptr, Call::Kind::change, {}, status);
  call.concern_all();
  if ((status & status_bits) == 0) Call::run().exit();
  Call::run().fail({check::Failure::expectation, whole_program->failure_with_status(status & status_bits)});
}

void exit_if_last_thread() {
  {
    const Call call;
    const std::span<Thread* const> threads = Call::run().threads();
    call.read(Call::run().end_of(*threads.front()));
    if (call.thread().index != 0 && !threads.front()->has_ended) return;
    for (const Thread* const thread : threads) call.read(Call::run().end_of(*thread));
    if (std::ranges::count(threads, false, &Thread::has_ended) > 1) return;
    for (const Thread* const thread : threads) call.thread().acquire(Call::run().end_of(*thread).released);
  }
  std::exit(0);  // NOLINT(concurrency-mt-unsafe)
}

void on_exit_call(int status) asm("exit");
void on_exit_call(int status) {
  if (Thread* const self = current) {
    refuse_in_a_body(Call(), "exit");
    destroy_thread_local_objects(*self);
  }
  if (const Call call; call) call.thread().acquire(exit_handlers().released);
  TPE_REAL_NAMED(on_exit_call, "exit", nullptr)(status);
}

void on_quick_exit(int status) asm("quick_exit");
void on_quick_exit(int status) {
  if (const Call call; call) {
    refuse_in_a_body(call, "quick_exit");
    whole_program->quick_exit_status = status;
    call.thread().acquire(exit_handlers().released);
  }
  TPE_REAL_NAMED(on_quick_exit, "quick_exit", nullptr)(status);
}

TPE_SYSTEM_CALL(_exit, exits_at_once)
TPE_SYSTEM_CALL(_Exit, exits_at_once)

// The checker's own statics must outlast a whole program's exit.
int on_atexit(void (*function)(void*), void* argument, void* library) asm("__cxa_atexit");
int on_atexit(void (*function)(void*), void* argument, void* library) {
  if (library == static_cast<void*>(&__dso_handle) && !outside_heap.left.empty()) return 0;
  if (const Call call; call && whole_program != nullptr) call.thread().release(exit_handlers().released);
  return TPE_REAL_NAMED(on_atexit, "__cxa_atexit", nullptr)(function, argument, library);
}

}  // namespace tpe::checking
