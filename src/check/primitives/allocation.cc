// malloc and its kin. The C++ library's operators new and delete end in these.
#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include "src/check/call.h"
#include "src/check/outside_heap.h"

namespace tpe::checking {
namespace {

constexpr std::size_t usual_alignment = alignof(std::max_align_t);

// What the initialiser of a static allocates is meant to last.
void* allocate(const Call& call, std::size_t size, std::size_t alignment = usual_alignment) {
  if (Thread* const thread = std::exchange(served, nullptr)) {
    void* const block = Call::run().heap.allocate(thread->index, size, alignment, {});
    served = thread;
    return block;
  }
  if (!call || call.thread().initialisers > 0) return outside_heap.memalign(alignment, size);
  return Call::run().heap.allocate(call.thread().index, size, alignment, call.site());
}

// Only the start of a vast block, whose records would take more memory than the block itself.
void note_filled(Call& call, void* block, std::size_t size) {
  constexpr std::size_t most = std::size_t{1} << 20;
  call.touch_for_caller(block, std::min(size, most), Touch::write);
}

// A block of ours that has outlived its run is never used again.
void release(Call& call, void* block) {
  if (block == nullptr) return;
  if (!call) return Heap::is_ours(block) ? void() : outside_heap.release(block);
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
  return call || served != nullptr ? allocate(call, size) : outside_heap.malloc(size);
}

void* calloc(std::size_t count, std::size_t size) noexcept {
  Call call;
  std::size_t total = 0;
  if ((!call && served == nullptr) || __builtin_mul_overflow(count, size, &total))
    return outside_heap.calloc(count, size);
  void* const block = allocate(call, total);
  note_filled(call, block, total);
  return block == nullptr ? nullptr : std::memset(block, 0, total);
}

void* realloc(void* block, std::size_t size) noexcept {
  Call call;
  if (!call && served == nullptr && !Heap::is_ours(block) && !outside_heap.has_left(block))
    return outside_heap.realloc(block, size);
  if (block != nullptr && size == 0) {
    release(call, block);
    return nullptr;
  }
  void* const moved = allocate(call, size);
  if (moved == nullptr || block == nullptr) return moved;
  const std::size_t kept = std::min(size, Heap::size_of(block));
  note_filled(call, moved, kept);
  std::memcpy(moved, block, kept);
  release(call, block);
  return moved;
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  const Call call;
  return allocate(call, size, std::bit_ceil(alignment));
}

void* memalign(std::size_t alignment, std::size_t size) noexcept {
  const Call call;
  return allocate(call, size, std::bit_ceil(alignment));
}

void* valloc(std::size_t size) noexcept {
  const Call call;
  return allocate(call, size, page_size);
}

void* pvalloc(std::size_t size) noexcept {
  const Call call;
  return allocate(call, std::max(size, (size + page_size - 1) / page_size * page_size), page_size);
}

int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
  const Call call;
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*)) return EINVAL;
  void* const allocated = allocate(call, size, alignment);
  if (allocated == nullptr) return ENOMEM;
  *block = allocated;
  return 0;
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
