// Where memory comes from when no thread of a run asks for it. At first that is the C library's heap.
#pragma once

#include <cstddef>
#include <span>

#include "src/check/index_map.h"
#include "src/check/real.h"

namespace tpe::checking {

struct OutsideHeap {
  // The C library's heap then belongs to the program, and can be put back after each run. The checker's own memory
  // comes from a second copy of that library. Throws std::runtime_error if none can be loaded.
  void move_apart();
  void measure_what_it_left();

  [[nodiscard]] bool has_left(const void* block) const {
    return address_of(block) - address_of(left.data()) < left.size();
  }

  void release(void* block) const {
    if (!has_left(block)) free(block);
  }

  decltype(&__libc_malloc) malloc = __libc_malloc;
  decltype(&__libc_calloc) calloc = __libc_calloc;
  decltype(&__libc_realloc) realloc = __libc_realloc;
  decltype(&__libc_memalign) memalign = __libc_memalign;
  decltype(&__libc_free) free = __libc_free;
  std::span<std::byte> left;
};

inline constinit OutsideHeap outside_heap;

}  // namespace tpe::checking
