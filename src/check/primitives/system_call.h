// One call of a function that enters the kernel. It is really made, after a scheduling point.
#pragma once

#include <poll.h>

#include <array>
#include <cstdint>
#include <optional>

#include "src/check/primitives/primitives.h"
#include "src/check/program/whole_program.h"
#include "src/check/real.h"

namespace tpe::checking {

// None takes more than six words, so one signature serves them all.
using Word = std::intptr_t;

struct SystemCall {
  [[nodiscard]] Word make() const {
    if (!call || whole_program == nullptr) return real(words[0], words[1], words[2], words[3], words[4], words[5]);
    served = &call.thread();
    const Word result = real(words[0], words[1], words[2], words[3], words[4], words[5]);
    served = nullptr;
    return result;
  }

  [[nodiscard]] int number(std::size_t index) const { return static_cast<int>(words[index]); }
  [[nodiscard]] std::size_t size(std::size_t index) const { return static_cast<std::size_t>(words[index]); }

  template <class T = void>
  [[nodiscard]] T* pointer(std::size_t index) const {
    return reinterpret_cast<T*>(words[index]);  // NOLINT(performance-no-int-to-ptr)
  }

  Call& call;
  const Action& action;
  Word (*real)(Word, Word, Word, Word, Word, Word);
  std::array<Word, 6> words;
};

// Half of the word is undefined if the function returns an int, and no count of bytes needs more than that.
inline int as_int(Word result) { return static_cast<int>(result); }

inline int fail_with(int error) {
  errno = error;
  return -1;
}

inline Descriptors& descriptors() { return Call::run().descriptors; }

// ---- system_call.cc ----

// Every step on the kernel. It is a use of the call's descriptor, and after it the timers that are due have expired.
void step_in_kernel(Call& call, const Action& action, Call::Kind kind, const Call::Wait& wait = {});

// For a call that has changed something. Threads that wait for a descriptor look again.
void note_kernel_change(Call& call);

// Takes the step, and makes the call.
Word steps(SystemCall& system);

// ---- descriptor.cc ----

void note_opening(Call& call, int descriptor);
void note_use(Call& call, int descriptor);
void note_closing(Call& call, int descriptor);

// Before a use of standard input.
void fetch_input(const Call& call);

// For whoever reads from the other end, if it has one.
void release_to_other_end(Call& call, int descriptor);

// ---- readiness.cc ----

// Whether a call in that direction, POLLIN or POLLOUT, would wait for one of the run's own threads.
bool waits_on_run(int descriptor, short direction);

// After the call's step. Returns false if the socket's own time-out ends the wait.
bool await_descriptor(Call& call, const Action& action, int descriptor, short direction);

// ---- loopback.cc ----

// Before the program closes its last descriptor for one of the run's TCP sockets, and after it has sent on one.
void close_socket(int descriptor, Descriptors::Channel& channel);
void note_sent(Descriptors::Channel& channel);

// ---- timer_descriptor.cc ----

void expire_timers(Call& call);
engine::Time next_timer_expiry();

}  // namespace tpe::checking

#define TPE_REPLACE(name, subject, its_descriptor, handler)                                         \
  Word on_##name(Word a, Word b, Word c, Word d, Word e, Word f) asm(#name);                        \
  Word on_##name(Word a, Word b, Word c, Word d, Word e, Word f) {                                  \
    static constexpr Action action{"calls " #name subject, "is blocked in " #name subject};         \
    Call call;                                                                                      \
    call.descriptor = (its_descriptor);                                                             \
    SystemCall system{call, action, TPE_REAL_NAMED(on_##name, #name, nullptr), {a, b, c, d, e, f}}; \
    return call ? (handler)(system) : system.make();                                                \
  }

// Replaces the function `name`. In a run, `handler` is given the SystemCall, and returns its result.
#define TPE_SYSTEM_CALL(name, handler) TPE_REPLACE(name, "", -1, handler)

// The same, if its first argument is a descriptor.
#define TPE_DESCRIPTOR_CALL(name, handler) TPE_REPLACE(name, " on descriptor #", as_int(a), handler)

// The same, for a function that only a whole program's runs need to have replaced.
#define TPE_PROGRAM_CALL(name, handler) \
  TPE_SYSTEM_CALL(name,                 \
                  [](SystemCall& made) -> Word { return whole_program != nullptr ? (handler)(made) : made.make(); })
