// Plain reads and writes, calls and returns. None is a scheduling point: if their order could matter, they are a race.
#include <cstddef>

#include "src/check/call.h"
#include "src/check/real.h"

namespace tpe::checking {

namespace {

// An overflow inside the checker's own code could leave the allocator locked.
constexpr std::size_t checkers_share_of_stack = std::size_t{128} * 1024;

[[gnu::always_inline]] inline void access(const volatile void* address, std::size_t size, Touch touch) {
  if (current == nullptr) return;
  Call call;
  call.touch_plainly(address, size, touch);
}

[[gnu::always_inline]] inline void access_in_bulk(void* to, const void* from, std::size_t size) {
  if (current == nullptr) return;
  Call call;
  call.touch_for_caller(from, size, Touch::read);
  call.touch_for_caller(to, size, Touch::write);
}

// A function's frame pointer is just below its return address. If it keeps none, its locals count as its caller's.
Address top_of_frame(const Address* callees_frame, Address caller) {
  const std::span<std::byte> stack = AddressSpace::stack(current->index);
  const auto is_on_stack = [stack](const Address* at) {
    return address_of(at) - address_of(stack.data()) < stack.size();
  };
  if (!is_on_stack(callees_frame)) return 0;  // as a signal handler may not be
  const Address* const frame = *reinterpret_cast<const Address* const*>(callees_frame);
  const bool is_frame = frame > callees_frame && is_on_stack(frame) && frame[1] == caller;
  return address_of(is_frame ? frame : callees_frame);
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

// With a bound, for _FORTIFY_SOURCE. The flags for g++ also turn the standard library's copies into these.
#define TPE_BOUNDED(name, symbol, Source, from)                                        \
  void* name(void* to, Source source, std::size_t size, std::size_t room) asm(symbol); \
  void* name(void* to, Source source, std::size_t size, std::size_t room) {            \
    access_in_bulk(to, from, size);                                                    \
    return TPE_REAL_NAMED(name, symbol, nullptr)(to, source, size, room);              \
  }

TPE_BOUNDED(on_bounded_memcpy, "__memcpy_chk", const void*, source)
TPE_BOUNDED(on_bounded_memmove, "__memmove_chk", const void*, source)
TPE_BOUNDED(on_bounded_memset, "__memset_chk", int, nullptr)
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

void __tsan_vptr_update(void** address, void* table) {
  if (Call call; call) call.touch_table_pointer(static_cast<void*>(address), *address == table);
}

void __tsan_func_entry(void* caller) {
  if (current == nullptr) return;
  const auto* const frame = static_cast<const Address*>(__builtin_frame_address(0));
  if (address_of(frame) - address_of(AddressSpace::stack(current->index).data()) < checkers_share_of_stack) {
    Call().fail(check::Failure::crash, "a thread's stack overflows, which would be SIGSEGV", "calls too deep");
  }
  current->calls.enter(address_of(caller), frame + 1, top_of_frame(frame, address_of(caller)), current->moment());
}

void __tsan_func_exit() {
  Thread* const self = current;
  if (self == nullptr) return;
  if (self->lowest_shared_local < self->calls.top()) Call().end_lives(self->lowest_shared_local, self->calls.top());
  self->calls.leave(self->moment());
}

void __tsan_init() {}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace tpe::checking
