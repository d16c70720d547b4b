// Plain reads and writes, calls and returns. None is a scheduling point: if their order could matter, they are a race.
#include <cstddef>

#include "src/check/runtime/call.h"
#include "src/check/runtime/real.h"

namespace tpe::checking {

namespace {

[[gnu::always_inline]] inline void access(const volatile void* address, std::size_t size, Touch touch) {
  if (current == nullptr) return;
  Call call;
  call.touch_plainly(address, size, touch);
}

// A library without instrumentation may guard its copies with atomics that are not seen, as std::cout's does.
[[gnu::always_inline]] inline void access_in_bulk(void* to, const void* from, std::size_t size) {
  if (current == nullptr || size == 0) return;
  Call call;
  if (!call.is_from_instrumented_library()) return;
  if (from != nullptr) call.touch_plainly(from, size, Touch::read);
  call.touch_plainly(to, size, Touch::write);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the names that the compilers call
#define TPE_ACCESSES(prefix, size)                                                        \
  void __tsan_##prefix##read##size(void* address) { access(address, size, Touch::read); } \
  void __tsan_##prefix##write##size(void* address) { access(address, size, Touch::write); }

#define TPE_COPY(name, symbol)                                          \
  void* name(void* to, const void* from, std::size_t size) asm(symbol); \
  void* name(void* to, const void* from, std::size_t size) {            \
    access_in_bulk(to, from, size);                                     \
    return TPE_REAL_NAMED(name, "memmove", nullptr)(to, from, size);    \
  }

#define TPE_FILL(name, symbol)                                      \
  void* name(void* to, int byte, std::size_t size) asm(symbol);     \
  void* name(void* to, int byte, std::size_t size) {                \
    access_in_bulk(to, nullptr, size);                              \
    return TPE_REAL_NAMED(name, "memset", nullptr)(to, byte, size); \
  }

TPE_COPY(on_memcpy, "memcpy")
TPE_COPY(on_memmove, "memmove")
TPE_FILL(on_memset, "memset")
TPE_COPY(on_clangs_memcpy, "__tsan_memcpy")
TPE_COPY(on_clangs_memmove, "__tsan_memmove")
TPE_FILL(on_clangs_memset, "__tsan_memset")

extern "C" {

TPE_ACCESSES(, 1)
TPE_ACCESSES(, 2)
TPE_ACCESSES(, 4)
TPE_ACCESSES(, 8)
TPE_ACCESSES(, 16)
TPE_ACCESSES(unaligned_, 2)
TPE_ACCESSES(unaligned_, 4)
TPE_ACCESSES(unaligned_, 8)
TPE_ACCESSES(unaligned_, 16)

void __tsan_read_range(void* address, std::size_t size) { access(address, size, Touch::read); }
void __tsan_write_range(void* address, std::size_t size) { access(address, size, Touch::write); }
void __tsan_vptr_read(void** address) { access(static_cast<void*>(address), sizeof(void*), Touch::read); }

// A destructor begins by storing the table that is there already, which harms no one.
void __tsan_vptr_update(void** address, void* table) {
  access(static_cast<void*>(address), sizeof(void*), *address == table ? Touch::read : Touch::write);
}

void __tsan_func_entry(void* caller) {
  if (current != nullptr)
    current->calls.enter(address_of(caller), static_cast<Address*>(__builtin_frame_address(0)) + 1);
}

void __tsan_func_exit() {
  if (current != nullptr) current->calls.leave();
}

void __tsan_init() {}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace tpe::checking
