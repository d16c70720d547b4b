// It uses no template of the standard library, since the linker might choose an instrumented copy of that.
#include "tests/bench/sharing/recorder.h"

#include <pthread.h>

#include <cstddef>
#include <cstdlib>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming,*-c-arrays,bugprone-macro-parentheses,readability-non-const-parameter)
namespace tpe::bench {
namespace {

constexpr std::uintptr_t line_size = 128;
constexpr std::size_t most_lines = 1 << 16;

struct Line {
  std::uintptr_t number;
  std::uint64_t writes;
};

Line tables[2][most_lines];
thread_local Line* own_table = nullptr;

// Its entry, or else the empty one that is to be.
Line& entry_for(Line* table, std::uintptr_t number) {
  for (std::size_t step = 0; step < most_lines; ++step) {
    Line& line = table[(number + step) % most_lines];
    if (line.number == number || line.number == 0) return line;
  }
  std::abort();
}

void record(const volatile void* address, std::size_t size, bool is_write) {
  if (own_table == nullptr) return;
  const auto first = reinterpret_cast<std::uintptr_t>(address);
  for (std::uintptr_t number = first / line_size; number * line_size < first + size; ++number) {
    Line& line = entry_for(own_table, number);
    line = {number, line.writes + (is_write ? 1 : 0)};
  }
}

}  // namespace

void start_recording(int thread) { own_table = tables[thread]; }
void stop_recording() { own_table = nullptr; }

std::uint64_t take_shared_writes() {
  std::uint64_t writes = 0;
  for (const Line& first : tables[0]) {
    const Line& second = entry_for(tables[1], first.number);
    if (first.number != 0 && second.number != 0) writes += first.writes + second.writes;
  }
  __builtin_memset(tables, 0, sizeof tables);
  return writes;
}

// clang-format off
#define TPE_PLAIN(size)                                             \
  void __tsan_read##size(void* at) { record(at, size, false); }     \
  void __tsan_write##size(void* at) { record(at, size, true); }

#define TPE_UPDATE(T, bits, name, builtin)                          \
  T __tsan_atomic##bits##_##name(volatile T* at, T value, int) {    \
    return record(at, sizeof(T), true), builtin(at, value, __ATOMIC_SEQ_CST); \
  }

#define TPE_SWAP(T, bits, name)                                                          \
  bool __tsan_atomic##bits##_##name(volatile T* at, T* expected, T value, int, int) {    \
    record(at, sizeof(T), true);                                                         \
    return __atomic_compare_exchange_n(at, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
  }

#define TPE_ATOMIC(T, bits)                                                     \
  T __tsan_atomic##bits##_load(const volatile T* at, int) {                     \
    return record(at, sizeof(T), false), __atomic_load_n(at, __ATOMIC_SEQ_CST); \
  }                                                                             \
  TPE_UPDATE(T, bits, store, __atomic_exchange_n)                               \
  TPE_UPDATE(T, bits, exchange, __atomic_exchange_n)                            \
  TPE_UPDATE(T, bits, fetch_add, __atomic_fetch_add)                            \
  TPE_UPDATE(T, bits, fetch_sub, __atomic_fetch_sub)                            \
  TPE_SWAP(T, bits, compare_exchange_strong)                                    \
  TPE_SWAP(T, bits, compare_exchange_weak)

extern "C" {
TPE_PLAIN(1) TPE_PLAIN(2) TPE_PLAIN(4) TPE_PLAIN(8) TPE_PLAIN(16)
TPE_ATOMIC(std::uint8_t, 8) TPE_ATOMIC(std::uint32_t, 32) TPE_ATOMIC(std::uint64_t, 64)
void __tsan_read_range(void* at, std::size_t size) { record(at, size, false); }
void __tsan_write_range(void* at, std::size_t size) { record(at, size, true); }
void __tsan_vptr_update(void* at, void* /*table*/) { record(at, sizeof at, true); }
void __tsan_init() {}
void __tsan_func_entry(void* /*caller*/) {}
void __tsan_func_exit() {}

int __real_pthread_mutex_lock(pthread_mutex_t* mutex);
int __real_pthread_mutex_trylock(pthread_mutex_t* mutex);
int __wrap_pthread_mutex_lock(pthread_mutex_t* mutex) { return record(mutex, 1, true), __real_pthread_mutex_lock(mutex); }
int __wrap_pthread_mutex_trylock(pthread_mutex_t* mutex) { return record(mutex, 1, true), __real_pthread_mutex_trylock(mutex); }
}
// clang-format on

}  // namespace tpe::bench
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming,*-c-arrays,bugprone-macro-parentheses,readability-non-const-parameter)
