// pthread_once, and so std::call_once and promises; and the guards of function-local statics.
//
// A flag that outlives the run is set in one run only. Passing it is no scheduling point, nor is anything that its
// initialiser does, so a schedule means the same before and after.
#include <pthread.h>

#include <cstdint>

#include "src/check/call.h"
#include "src/check/program/whole_program.h"
#include "src/check/real.h"

namespace tpe::checking {
namespace {

constexpr Action enters{"reaches @", "waits for @", "once flag"};
constexpr Action finishes{"finishes @", "", "once flag"};
constexpr Action enters_static{"", "waits for the initialiser of @", "static"};

constexpr int once_is_done = 2;  // as glibc has it

// Returns whether this thread is to run the initialiser.
template <class IsDone>
bool begin(Call& call, void* address, IsDone is_done) {
  Object& flag = Call::run().object_at(address);
  const bool lasts = !Call::run().owns(flag.address);
  const bool was_done_before_run = whole_program != nullptr && is_done() && flag.count == 0;
  if (was_done_before_run) return false;
  if (!lasts) {
    call.step(enters, &flag, is_done() ? Call::Kind::look : Call::Kind::change, {.until_set = &flag.is_available});
  } else if (!flag.is_available) {
    call.step_at_once(enters_static, &flag, Call::Kind::change, {.until_set = &flag.is_available});
  }
  call.thread().acquire(flag.released);
  call.touch(address, 1, Touch::atomic_read);
  call.read(flag);
  if (is_done()) return false;
  call.write(flag);
  ++flag.count;
  flag.is_available = false;
  flag.holders.assign(1, &call.thread());
  if (lasts) ++call.thread().initialisers;
  return true;
}

enum class Ending { returned, threw };

void end(Call& call, void* address, Ending ending) {
  Object& flag = Call::run().object_at(address);
  if (Call::run().owns(flag.address)) {
    call.step(finishes, &flag, Call::Kind::change);
  } else {
    --call.thread().initialisers;
    if (ending == Ending::returned) Call::run().caveats().has_initialised_static = true;
  }
  call.touch(address, 1, Touch::atomic_read);
  call.thread().release(flag.released);
  call.change(flag);
  flag.is_available = true;
  flag.holders.clear();
}

[[gnu::always_inline]] inline int once(pthread_once_t* flag, void (*initialise)()) {
  if (current == nullptr) return TPE_REAL(pthread_once)(flag, initialise);
  if (Call call; !begin(call, flag, [flag] { return *flag == once_is_done; })) return 0;
  struct Finish {
    pthread_once_t* flag;
    Ending ending = Ending::threw;
    [[gnu::always_inline]] ~Finish() {
      Call call;
      end(call, flag, ending);
      if (ending == Ending::returned) *flag = once_is_done;
    }
  } finish{flag};
  initialise();
  finish.ending = Ending::returned;
  return 0;
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved names
extern "C" int pthread_once(pthread_once_t* flag, void (*initialise)()) { return once(flag, initialise); }

// C's flag holds the same word.
void on_call_once(pthread_once_t* flag, void (*initialise)()) asm("call_once");
void on_call_once(pthread_once_t* flag, void (*initialise)()) { once(flag, initialise); }

// The first byte of a guard says that the static is initialised (Itanium C++ ABI, 3.3.3).

int on_guard_acquire(std::uint8_t* guard) asm("__cxa_guard_acquire");
int on_guard_acquire(std::uint8_t* guard) {
  Call call;
  if (!call) return TPE_REAL_NAMED(on_guard_acquire, "__cxa_guard_acquire", nullptr)(guard);
  return begin(call, guard, [guard] { return *guard != 0; }) ? 1 : 0;
}

void on_guard_release(std::uint8_t* guard) asm("__cxa_guard_release");
void on_guard_release(std::uint8_t* guard) {
  Call call;
  if (!call) return TPE_REAL_NAMED(on_guard_release, "__cxa_guard_release", nullptr)(guard);
  end(call, guard, Ending::returned);
  *guard = 1;
}

void on_guard_abort(std::uint8_t* guard) asm("__cxa_guard_abort");
void on_guard_abort(std::uint8_t* guard) {
  Call call;
  if (!call) return TPE_REAL_NAMED(on_guard_abort, "__cxa_guard_abort", nullptr)(guard);
  end(call, guard, Ending::threw);
}

}  // namespace tpe::checking
