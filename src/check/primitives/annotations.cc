// What code that knows of ThreadSanitizer tells it: orders that its atomics do not show, its own locks, and races that
// it means to have. They are believed, and a pass says so.
#include <cstddef>

#include "src/check/primitives/primitives.h"

namespace tpe::checking {
namespace {

// The flags of <sanitizer/tsan_interface.h>.
constexpr unsigned is_linker_initialised = 1U << 0;
constexpr unsigned is_to_read = 1U << 3;
constexpr unsigned has_failed = 1U << 5;
constexpr unsigned takes_levels = 1U << 6;
constexpr unsigned drops_all_levels = 1U << 7;

constexpr Action lets_go{""};

// The order of two annotations decides what races, so the search must tell the orders apart.
Annotated& annotated_at(Call& call, const volatile void* address) {
  Call::run().caveats().has_trusted_annotation = true;
  call.write(Call::run().object_at(address));
  return Call::run().annotated[address_of(address)];
}

[[gnu::always_inline]] inline void acquire(const volatile void* address) {
  if (Call call; call) call.thread().acquire(annotated_at(call, address).released);
}

[[gnu::always_inline]] inline void release(const volatile void* address) {
  if (Call call; call) call.thread().release(annotated_at(call, address).released);
}

// Believing a lock that lets two threads in would hide their races.
[[gnu::always_inline]] inline void note_locked(const volatile void* address, unsigned flags, int levels) {
  Call call;
  if (!call || (flags & has_failed) != 0) return;
  Thread& self = call.thread();
  Annotated& lock = annotated_at(call, address);
  const bool reads = (flags & is_to_read) != 0;
  if ((lock.writer != nullptr && lock.writer != &self) || (!reads && lock.readers > 0)) {
    call.fail(check::Failure::expectation, "a lock that is annotated as a mutex is held twice at once", "takes it");
  }
  self.acquire(lock.released);
  if (reads) {
    ++lock.readers;
    return;
  }
  self.acquire(lock.released_by_readers);
  lock.writer = &self;
  lock.depth += (flags & takes_levels) != 0 ? levels : 1;
}

// It is a step, or no other thread could ever be seen to get in. Returns how many levels it let go of.
[[gnu::always_inline]] inline int note_unlocking(const volatile void* address, unsigned flags) {
  Call call;
  if (!call) return 0;
  call.step(lets_go, &Call::run().object_at(address), Call::Kind::look);
  Annotated& lock = annotated_at(call, address);
  if ((flags & is_to_read) != 0) {
    --lock.readers;
    call.thread().release(lock.released_by_readers);
    return 0;
  }
  const int levels = (flags & drops_all_levels) != 0 ? lock.depth : 1;
  lock.depth = std::max(lock.depth - levels, 0);
  if (lock.depth == 0) lock.writer = nullptr;
  call.thread().release(lock.released);
  return levels;
}

[[gnu::always_inline]] inline void begin_or_end_life(const volatile void* address, unsigned flags, Touch touch) {
  Call call;
  if (!call || (flags & is_linker_initialised) != 0) return;
  // Abseil's header announces a mutex, and its library locks it.
  if (const std::string library = Call::run().libraries.prebuilt_part_of(call.site().pc); !library.empty()) {
    call.refuse("a mutex belongs to a library that was built without the instrumentation: " + library,
                "Build every library that the test uses with the flags of tpe::check.");
  }
  call.touch(address, 1, touch);
  Call::run().annotated.erase(address_of(address));
}

[[gnu::always_inline]] inline void allow_races(const volatile void* address, std::size_t size) {
  const Call call;
  const Range range{address_of(address), size};
  call&& Call::run().owns(range.start) ? Call::run().excuses.allow_in_this_run(range) : Excuses::allow_for_good(range);
}

void ignore(int regions) {
  if (current != nullptr) current->ignored_regions += regions;
}

void enter_lock(int regions) {
  if (current != nullptr) current->lock_regions += regions;
}

using Place = const volatile void*;
using File = const char*;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-named-parameter): ThreadSanitizer's names
extern "C" {

void __tsan_acquire(Place address) { acquire(address); }
void __tsan_release(Place address) { release(address); }
void AnnotateHappensAfter(File, int, Place address) { acquire(address); }
void AnnotateHappensBefore(File, int, Place address) { release(address); }
void WTFAnnotateHappensAfter(File, int, Place address) { acquire(address); }
void WTFAnnotateHappensBefore(File, int, Place address) { release(address); }

// The inside of such a lock is still scheduled. Only its races are excused.
void __tsan_mutex_create(Place lock, unsigned flags) { begin_or_end_life(lock, flags, Touch::write); }
void __tsan_mutex_destroy(Place lock, unsigned flags) { begin_or_end_life(lock, flags, Touch::destroy); }
void __tsan_mutex_pre_lock(Place, unsigned) { enter_lock(1); }
void __tsan_mutex_post_lock(Place lock, unsigned flags, int levels) {
  enter_lock(-1);
  note_locked(lock, flags, levels);
}
int __tsan_mutex_pre_unlock(Place lock, unsigned flags) {
  enter_lock(1);
  return note_unlocking(lock, flags);
}
void __tsan_mutex_post_unlock(Place, unsigned) { enter_lock(-1); }
void __tsan_mutex_pre_signal(Place, unsigned) { enter_lock(1); }
void __tsan_mutex_post_signal(Place, unsigned) { enter_lock(-1); }
void __tsan_mutex_pre_divert(Place, unsigned) { enter_lock(-1); }
void __tsan_mutex_post_divert(Place, unsigned) { enter_lock(1); }

void AnnotateRWLockCreate(File, int, Place lock) { begin_or_end_life(lock, 0, Touch::write); }
void AnnotateRWLockCreateStatic(File, int, Place) {}
void AnnotateRWLockDestroy(File, int, Place lock) { begin_or_end_life(lock, 0, Touch::destroy); }
void AnnotateRWLockAcquired(File, int, Place lock, long writes) { note_locked(lock, writes != 0 ? 0 : is_to_read, 1); }
void AnnotateRWLockReleased(File, int, Place lock, long writes) { note_unlocking(lock, writes != 0 ? 0 : is_to_read); }

void __tsan_check_no_mutexes_held() {
  const Call call;
  if (!call) return;
  const auto is_held = [&](const auto& entry) { return entry.second.writer == &call.thread(); };
  if (call.thread().loop.locks_held == 0 && std::ranges::none_of(Call::run().annotated, is_held)) return;
  call.fail(check::Failure::expectation, "a mutex is held at __tsan_check_no_mutexes_held", "holds it");
}

// As in ThreadSanitizer, either kind of region excuses both reads and writes.
void AnnotateIgnoreReadsBegin(File, int) { ignore(1); }
void AnnotateIgnoreReadsEnd(File, int) { ignore(-1); }
void AnnotateIgnoreWritesBegin(File, int) { ignore(1); }
void AnnotateIgnoreWritesEnd(File, int) { ignore(-1); }
void __tsan_ignore_thread_begin() { ignore(1); }
void __tsan_ignore_thread_end() { ignore(-1); }

void AnnotateBenignRace(File, int, Place address, const char*) { allow_races(address, 1); }
void AnnotateBenignRaceSized(File, int, Place address, std::size_t size, const char*) { allow_races(address, size); }
void WTFAnnotateBenignRaceSized(File, int, Place address, std::size_t size, const char*) { allow_races(address, size); }

// A library without instrumentation says that it reads or writes an object as a whole.
void __tsan_external_read(Place object, Place, Place) {
  if (Call call; call) call.touch_plainly(object, 1, Touch::read);
}
void __tsan_external_write(Place object, Place, Place) {
  if (Call call; call) call.touch_plainly(object, 1, Touch::write);
}

// The program may define its own.
[[gnu::weak]] const char* __tsan_default_suppressions() { return ""; }

}  // extern "C"

std::string_view default_suppressions() {
  const char* const text = __tsan_default_suppressions();
  return text == nullptr ? "" : text;
}
// NOLINTEND(bugprone-reserved-identifier, readability-named-parameter)

}  // namespace tpe::checking
