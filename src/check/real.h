// The functions that this library replaces, for the threads that are no part of a run.
#pragma once

#include <dlfcn.h>
#include <malloc.h>

#include <cstddef>

// These need no look-up, which would itself allocate.
// NOLINTBEGIN(bugprone-reserved-identifier): glibc's names
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* block, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);
void __libc_free(void* block);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace tpe::checking {

// The cache is no guarded static, because the guard is one of the things replaced.
inline void* look_up(void*& cache, const char* name, const char* version) {
  void* function = __atomic_load_n(&cache, __ATOMIC_RELAXED);
  if (function != nullptr) return function;
  function = version == nullptr ? dlsym(RTLD_NEXT, name) : dlvsym(RTLD_NEXT, name, version);
  __atomic_store_n(&cache, function, __ATOMIC_RELAXED);
  return function;
}

}  // namespace tpe::checking

#define TPE_REAL_NAMED(function, name, version)                \
  reinterpret_cast<decltype(&(function))>([] {                 \
    static void* cache = nullptr;                              \
    return ::tpe::checking::look_up(cache, (name), (version)); \
  }())

#define TPE_REAL(function) TPE_REAL_NAMED(function, #function, nullptr)
