// Calls that would take a run out of the checker's hands. A call that merely blocks is noticed by the Supervisor.
#include "src/check/primitives/system_call.h"
#include "src/check/real.h"

namespace tpe::checking {

// Each takes at most four words, and returns at most one.
#define TPE_REFUSE(name, why)                                     \
  Word on_##name(Word a, Word b, Word c, Word d) asm(#name);      \
  Word on_##name(Word a, Word b, Word c, Word d) {                \
    if (const Call call; call) call.refuse(#name " " why);        \
    return TPE_REAL_NAMED(on_##name, #name, nullptr)(a, b, c, d); \
  }

TPE_REFUSE(fork, "cannot be scheduled")
TPE_REFUSE(pthread_cancel, "cannot be scheduled")
TPE_REFUSE(pthread_sigqueue, "cannot be scheduled")
TPE_REFUSE(timer_create, "would run on real time")
TPE_REFUSE(setitimer, "would run on real time")
TPE_REFUSE(alarm, "would run on real time")
TPE_REFUSE(ualarm, "would run on real time")
TPE_REFUSE(aio_read, "would start a thread that cannot be scheduled")
TPE_REFUSE(aio_write, "would start a thread that cannot be scheduled")
TPE_REFUSE(lio_listio, "would start a thread that cannot be scheduled")
TPE_REFUSE(getaddrinfo_a, "would start a thread that cannot be scheduled")
TPE_REFUSE(setcontext, "cannot be scheduled")
TPE_REFUSE(swapcontext, "cannot be scheduled")

}  // namespace tpe::checking
