// Leaving functions without returning from them: longjmp, pthread_exit, and the cleanup handlers of C, which are jumps.
#include <unwind.h>

#include <bit>
#include <csetjmp>
#include <cstdlib>

#include "src/check/primitives/primitives.h"
#include "src/check/real.h"

namespace tpe::checking {
namespace {

// glibc keeps it in the seventh word, mixed with a secret of the thread's control block and rotated.
Address stack_pointer_in(const void* jump) {
  Address secret = 0;
  asm("mov %%fs:0x30, %0" : "=r"(secret));
  return std::rotr(static_cast<const Address*>(jump)[6], 17) ^ secret;
}

// It is called before each frame is unwound. C's handlers are reached by a jump, and go on with __pthread_unwind_next.
_Unwind_Reason_Code stop_at_cleanup(int /*version*/, _Unwind_Action /*action*/, _Unwind_Exception_Class /*kind*/,
                                    _Unwind_Exception* /*exception*/, _Unwind_Context* frame, void* /*argument*/) {
  const Address stack_pointer = _Unwind_GetCFA(frame);
  Call().leave_all_below(stack_pointer);
  std::vector<void*>& jumps = current->cleanup_jumps;
  if (jumps.empty() || stack_pointer < stack_pointer_in(jumps.back())) return _URC_NO_REASON;
  auto* const jump = static_cast<__jmp_buf_tag*>(jumps.back());
  jumps.pop_back();
  siglongjmp(jump, 1);
}

// A handler has ended. glibc aborts unless it was the thread's outermost.
void on_caught(_Unwind_Reason_Code /*reason*/, _Unwind_Exception* /*exception*/) {
  const Call call;
  if (call.thread().is_exiting)
    call.fail(check::Failure::crash, "pthread_exit is caught, and not rethrown", "does that");
}

}  // namespace

void unwind_thread(void* result) {
  [[gnu::tls_model("initial-exec")]] constinit thread_local _Unwind_Exception unwinding{};
  unwinding.exception_cleanup = on_caught;
  current->is_exiting = true;
  current->result = result;
  _Unwind_ForcedUnwind(&unwinding, stop_at_cleanup, nullptr);
  std::abort();
}

#define TPE_JUMP(name)                                                 \
  void on##name(void* jump, int value) asm(#name);                     \
  void on##name(void* jump, int value) {                               \
    if (Call call; call) call.leave_all_below(stack_pointer_in(jump)); \
    TPE_REAL_NAMED(on##name, #name, nullptr)(jump, value);             \
  }

#define TPE_CLEANUP(name, in_a_run)                                                               \
  void on##name(void* jump) asm(#name);                                                           \
  void on##name(void* jump) {                                                                     \
    const Call call;                                                                              \
    call ? call.thread().cleanup_jumps.in_a_run : TPE_REAL_NAMED(on##name, #name, nullptr)(jump); \
  }

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's names
TPE_JUMP(longjmp)
TPE_JUMP(_longjmp)
TPE_JUMP(siglongjmp)
TPE_JUMP(__longjmp_chk)

TPE_CLEANUP(__pthread_register_cancel, push_back(jump))
TPE_CLEANUP(__pthread_register_cancel_defer, push_back(jump))
TPE_CLEANUP(__pthread_unregister_cancel, pop_back())
TPE_CLEANUP(__pthread_unregister_cancel_restore, pop_back())
// NOLINTEND(bugprone-reserved-identifier)

void on_unwind_next(void* jump) asm("__pthread_unwind_next");
void on_unwind_next(void* jump) {
  if (current != nullptr) unwind_thread(current->result);
  TPE_REAL_NAMED(on_unwind_next, "__pthread_unwind_next", nullptr)(jump);
}

}  // namespace tpe::checking
