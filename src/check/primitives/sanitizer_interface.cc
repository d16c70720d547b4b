// The rest of ThreadSanitizer's public interface, so that whatever was written for it links: what bears on no verdict
// does nothing, and what cannot be done here is refused.
#include <cstdint>
#include <cstring>

#include "src/check/call.h"

namespace tpe::checking {

// They are weak, since some are the program's to define. None reads its arguments.
#define TPE_ANSWER(name, answer) \
  [[gnu::weak]] auto name() -> decltype(answer) { return answer; }

#define TPE_NOTHING(name) TPE_ANSWER(name, std::intptr_t{0})

#define TPE_REFUSE_INTERFACE(name)                                                                                  \
  std::intptr_t name() {                                                                                            \
    if (const Call call; call) call.refuse(#name " is a part of ThreadSanitizer's interface that is not provided"); \
    return 0;                                                                                                       \
  }

#define TPE_UNALIGNED(bits)                                                          \
  std::uint##bits##_t __sanitizer_unaligned_load##bits(const void* address) {        \
    Call call;                                                                       \
    std::uint##bits##_t value = 0;                                                   \
    call.touch_for_caller(address, sizeof value, Touch::read);                       \
    std::memcpy(&value, address, sizeof value);                                      \
    return value;                                                                    \
  }                                                                                  \
  void __sanitizer_unaligned_store##bits(void* address, std::uint##bits##_t value) { \
    Call call;                                                                       \
    call.touch_for_caller(address, sizeof value, Touch::write);                      \
    std::memcpy(address, &value, sizeof value);                                      \
  }

// NOLINTBEGIN(bugprone-reserved-identifier): ThreadSanitizer's names
extern "C" {

TPE_UNALIGNED(16)
TPE_UNALIGNED(32)
TPE_UNALIGNED(64)

// A thread of a run has one stack.
TPE_REFUSE_INTERFACE(__tsan_switch_to_fiber)
TPE_ANSWER(__tsan_create_fiber, +"a fiber")
TPE_ANSWER(__tsan_get_current_fiber, +"a thread")
TPE_NOTHING(__tsan_destroy_fiber)
TPE_NOTHING(__tsan_set_fiber_name)

// ThreadSanitizer's own reports, options and memory, of which there are none.
TPE_ANSWER(__tsan_default_options, +"")
TPE_ANSWER(__tsan_external_register_tag, +"a tag")
TPE_ANSWER(__sanitizer_acquire_crash_state, 1)
TPE_NOTHING(__tsan_external_register_header)
TPE_NOTHING(__tsan_external_assign_tag)
TPE_NOTHING(__tsan_on_initialize)
TPE_NOTHING(__tsan_on_finalize)
TPE_NOTHING(__tsan_flush_memory)
TPE_NOTHING(__tsan_get_current_report)
TPE_NOTHING(__sanitizer_set_report_path)
TPE_NOTHING(__sanitizer_set_report_fd)
TPE_NOTHING(__sanitizer_get_report_path)
TPE_NOTHING(__sanitizer_set_death_callback)
TPE_NOTHING(__sanitizer_sandbox_on_notify)
TPE_NOTHING(__sanitizer_report_error_summary)
TPE_NOTHING(AnnotateThreadName)
TPE_REFUSE_INTERFACE(__tsan_get_report_data)
TPE_REFUSE_INTERFACE(__tsan_get_report_stack)
TPE_REFUSE_INTERFACE(__tsan_get_report_mop)
TPE_REFUSE_INTERFACE(__tsan_get_report_loc)
TPE_REFUSE_INTERFACE(__tsan_get_report_mutex)
TPE_REFUSE_INTERFACE(__tsan_get_report_thread)
TPE_REFUSE_INTERFACE(__tsan_get_report_unique_tid)
TPE_REFUSE_INTERFACE(__sanitizer_print_stack_trace)
TPE_REFUSE_INTERFACE(__sanitizer_symbolize_pc)
TPE_REFUSE_INTERFACE(__sanitizer_symbolize_global)
TPE_REFUSE_INTERFACE(__sanitizer_get_module_and_offset_for_pc)

// What C++ orders is ordered, whether or not the program would have it overlooked.
TPE_NOTHING(AnnotateIgnoreSyncBegin)
TPE_NOTHING(AnnotateIgnoreSyncEnd)

// These are meant for Valgrind's tools, and ThreadSanitizer does nothing with them either.
TPE_ANSWER(ValgrindSlowdown, 1.0)
TPE_ANSWER(ThreadSanitizerQuery, +"0")
TPE_NOTHING(AnnotateCondVarSignal)
TPE_NOTHING(AnnotateCondVarSignalAll)
TPE_NOTHING(AnnotateCondVarWait)
TPE_NOTHING(AnnotateEnableRaceDetection)
TPE_NOTHING(AnnotateExpectRace)
TPE_NOTHING(AnnotateFlushExpectedRaces)
TPE_NOTHING(AnnotateFlushState)
TPE_NOTHING(AnnotateMemoryIsInitialized)
TPE_NOTHING(AnnotateMemoryIsUninitialized)
TPE_NOTHING(AnnotateMutexIsNotPHB)
TPE_NOTHING(AnnotateMutexIsUsedAsCondVar)
TPE_NOTHING(AnnotateNewMemory)
TPE_NOTHING(AnnotateNoOp)
TPE_NOTHING(AnnotatePCQCreate)
TPE_NOTHING(AnnotatePCQDestroy)
TPE_NOTHING(AnnotatePCQGet)
TPE_NOTHING(AnnotatePCQPut)
TPE_NOTHING(AnnotatePublishMemoryRange)
TPE_NOTHING(AnnotateTraceMemory)
TPE_NOTHING(AnnotateUnpublishMemoryRange)
TPE_NOTHING(RunningOnValgrind)

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace tpe::checking
