// malloc and its kin. The C++ library's operators new and delete end in these.
#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <new>

#include "src/check/runtime/call.h"
#include "src/check/runtime/real.h"

namespace tpe::checking {
namespace {

constexpr std::size_t usual_alignment = alignof(std::max_align_t);

// What the initialiser of a static allocates is meant to last.
void* allocate(const Call& call, std::size_t size, std::size_t alignment = usual_alignment) {
  if (!call || call.thread().initialisers > 0) return __libc_memalign(alignment, size);
  return Call::run().heap.allocate(call.thread().index, size, alignment, call.site());
}

// A block of ours that has outlived its run is never used again.
void release(Call& call, void* block) {
  if (block == nullptr) return;
  if (!call) return Heap::is_ours(block) ? void() : __libc_free(block);
  Heap& heap = Call::run().heap;
  call.touch(block, Heap::size_of(block), Touch::free);
  heap.release(block);
  if (heap.is_full()) call.refuse("one run frees more than 1 GiB, all of which is held until it ends");
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved names
extern "C" {

void* malloc(std::size_t size) noexcept {
  const Call call;
  return call ? allocate(call, size) : __libc_malloc(size);
}

void* calloc(std::size_t count, std::size_t size) noexcept {
  const Call call;
  std::size_t total = 0;
  if (!call || __builtin_mul_overflow(count, size, &total)) return __libc_calloc(count, size);
  void* const block = allocate(call, total);
  return block == nullptr ? nullptr : std::memset(block, 0, total);
}

void* realloc(void* block, std::size_t size) noexcept {
  Call call;
  if (!call && !Heap::is_ours(block)) return __libc_realloc(block, size);
  void* const moved = allocate(call, size);
  if (moved == nullptr || block == nullptr) return moved;
  std::memcpy(moved, block, std::min(size, Heap::size_of(block)));
  release(call, block);
  return moved;
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  const Call call;
  return allocate(call, size, std::bit_ceil(alignment));
}

int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
  const Call call;
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*)) return EINVAL;
  *block = allocate(call, size, alignment);
  return *block == nullptr ? ENOMEM : 0;
}

void free(void* block) noexcept {
  Call call;
  release(call, block);
}

std::size_t malloc_usable_size(void* block) noexcept { return Heap::size_of(block); }

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// operator new is replaced only to learn who calls it. operator delete jumps to free, which therefore knows.

void* on_new(std::size_t size) asm("_Znwm");
void* on_new(std::size_t size) {
  if (const Call call; call) {
    if (void* const block = allocate(call, size)) return block;
  }
  return TPE_REAL_NAMED(on_new, "_Znwm", nullptr)(size);
}

}  // namespace tpe::checking
