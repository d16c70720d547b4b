#include "src/engine/thread_pointer.h"

#ifdef __x86_64__

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

namespace tpe::engine {
namespace {

const bool kernel_allows_the_instruction = (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) != 0;  // since Linux 5.9

}  // namespace

void* thread_pointer() noexcept {
  void* pointer = nullptr;
  asm volatile("mov %%fs:0, %0" : "=r"(pointer));
  return pointer;
}

void set_thread_pointer(void* pointer) noexcept {
  if (kernel_allows_the_instruction) {
    asm volatile("wrfsbase %0" : : "r"(pointer) : "memory");
    return;
  }
  long call = SYS_arch_prctl;  // not through syscall(), which tpe::check replaces
  asm volatile("syscall" : "+a"(call) : "D"(ARCH_SET_FS), "S"(pointer) : "rcx", "r11", "memory");
}

}  // namespace tpe::engine

#else

#include <exception>

namespace tpe::engine {

void* thread_pointer() noexcept { return __builtin_thread_pointer(); }
void set_thread_pointer(void* /*pointer*/) noexcept { std::terminate(); }

}  // namespace tpe::engine

#endif
