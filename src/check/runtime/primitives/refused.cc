// Calls that would take a run out of the checker's hands. A call that merely blocks is noticed by the Supervisor.
#include <cstdint>

#include "src/check/runtime/call.h"
#include "src/check/runtime/real.h"

namespace tpe::checking {

// Each takes at most four words, and returns at most one.
using Word = std::uintptr_t;

#define TPE_REFUSE(name, why)                                     \
  Word on_##name(Word a, Word b, Word c, Word d) asm(#name);      \
  Word on_##name(Word a, Word b, Word c, Word d) {                \
    if (const Call call; call) call.refuse(#name " " why);        \
    return TPE_REAL_NAMED(on_##name, #name, nullptr)(a, b, c, d); \
  }

TPE_REFUSE(exit, "would end the whole search")
TPE_REFUSE(quick_exit, "would end the whole search")
TPE_REFUSE(_exit, "would end the whole search")
TPE_REFUSE(_Exit, "would end the whole search")
TPE_REFUSE(fork, "cannot be scheduled")
TPE_REFUSE(pthread_cancel, "cannot be scheduled")
TPE_REFUSE(pthread_kill, "cannot be scheduled")
TPE_REFUSE(swapcontext, "cannot be scheduled")
TPE_REFUSE(thrd_create, "and the rest of C's <threads.h> cannot be scheduled")
TPE_REFUSE(mtx_lock, "and the rest of C's <threads.h> cannot be scheduled")
TPE_REFUSE(mtx_trylock, "and the rest of C's <threads.h> cannot be scheduled")
TPE_REFUSE(mtx_timedlock, "and the rest of C's <threads.h> cannot be scheduled")

}  // namespace tpe::checking
