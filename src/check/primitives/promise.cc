// set_value_at_thread_exit and its kin. The C++ library makes the future ready with atomics that are not seen, so this
// does the same with atomics that are.
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <cstdint>
#include <memory>

#include "src/check/call.h"
#include "src/check/real.h"

namespace tpe::checking {

// NOLINTBEGIN(bugprone-reserved-identifier): the names that the compilers call
extern "C" {
std::uint32_t __tsan_atomic32_exchange(volatile std::uint32_t* address, std::uint32_t value, int order);
std::uint32_t __tsan_atomic32_fetch_sub(volatile std::uint32_t* address, std::uint32_t value, int order);
std::uint32_t __tsan_atomic32_compare_exchange_val(volatile std::uint32_t* address, std::uint32_t expected,
                                                   std::uint32_t desired, int success, int failure);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace {

// These three are laid out as in libstdc++'s ABI: _Sp_counted_base, _State_baseV2 and its _Make_ready.
struct SharedCounts {
  const void* table;
  std::uint32_t strong;
  std::uint32_t weak;
};

struct FutureState {
  const void* table;
  void* result;
  std::uint32_t status;
};

struct MakeReady {
  MakeReady* next;
  void (*run)(MakeReady*);
  FutureState* state;
  SharedCounts* counts;
};

bool take_strong_reference(SharedCounts& counts) {
  for (std::uint32_t expected = 1; expected != 0;) {
    const std::uint32_t found = __tsan_atomic32_compare_exchange_val(&counts.strong, expected, expected + 1,
                                                                     __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
    if (std::exchange(expected, found) == found) return true;
  }
  return false;
}

void drop_weak_reference(SharedCounts& counts) {
  if (__tsan_atomic32_fetch_sub(&counts.weak, 1, __ATOMIC_ACQ_REL) != 1) return;
  reinterpret_cast<std::_Sp_counted_base<>&>(counts)._M_destroy();
}

void drop_strong_reference(SharedCounts& counts) {
  if (__tsan_atomic32_fetch_sub(&counts.strong, 1, __ATOMIC_ACQ_REL) != 1) return;
  reinterpret_cast<std::_Sp_counted_base<>&>(counts)._M_dispose();
  drop_weak_reference(counts);
}

void make_future_ready(MakeReady* job) {
  constexpr std::uint32_t ready = 1;
  constexpr std::uint32_t has_waiter = 0x8000'0000;
  if (take_strong_reference(*job->counts)) {
    std::uint32_t* const status = &job->state->status;
    if ((__tsan_atomic32_exchange(status, ready, __ATOMIC_RELEASE) & has_waiter) != 0) {
      syscall(SYS_futex, status, FUTEX_WAKE, INT_MAX);
    }
    drop_strong_reference(*job->counts);
  }
  drop_weak_reference(*job->counts);
  delete job;
}

}  // namespace

#define TPE_MAKE_READY_AT_EXIT "_ZNSt13__future_base13_State_baseV211_Make_ready6_M_setEv"
void on_make_ready_at_exit(void* job) asm(TPE_MAKE_READY_AT_EXIT);
void on_make_ready_at_exit(void* job) {
  TPE_REAL_NAMED(on_make_ready_at_exit, TPE_MAKE_READY_AT_EXIT, nullptr)(job);
  if (current != nullptr) static_cast<MakeReady*>(job)->run = make_future_ready;
}

}  // namespace tpe::checking
