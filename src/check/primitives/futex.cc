// The futex system call, on which libstdc++ builds futures, atomic::wait, latches, barriers and semaphores. It orders
// nothing by itself: the atomics around it do.
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdarg>

#include "src/check/primitives/system_call.h"
#include "src/check/program/whole_program.h"
#include "src/check/real.h"
#include "src/check/symbols.h"

namespace tpe::checking {
namespace {

using Kind = Call::Kind;

constexpr Action futex_compares{"", "", "atomic"};
constexpr Action futex_waits{"wakes", "waits on @", "atomic"};
constexpr Action futex_times_out{"times out", "", "atomic"};
constexpr Action calls_kernel{"makes a system call"};
constexpr Action futex_notifies{"notifies @", "", "atomic"};

// libstdc++'s counting_semaphore may go to sleep on a count above 0 that it read earlier, and so hang (GCC's bug
// 104928). The standard library is taken to keep its promises, so it is sent round again.
bool is_semaphore_with_permits(const Call& call, int value) {
  if (value <= 0) return false;
  for (const Address pc : Call::run().calls.chain_of(call.site())) {
    for (const SourceFrame& frame : frames_at(pc)) {
      if (frame.file.ends_with("/semaphore_base.h")) return true;
      if (frame.owner != SourceFrame::Owner::system) return false;
    }
  }
  return false;
}

long wait(Call& call, int* address, int expected, engine::Time deadline) {
  Thread& self = call.thread();
  Object& word = Call::run().object_at(address);
  call.step(futex_compares, &word, *address == expected ? Kind::change : Kind::look);
  call.read(word);
  call.touch(address, sizeof *address, Touch::watch);
  if (*address != expected || is_semaphore_with_permits(call, expected)) return fail_with(EAGAIN);
  word.waiters.push_back(&self);
  call.write(word);
  self.is_woken = false;
  call.step(futex_waits, &word, Kind::change, {.until_set = &self.is_woken, .is_park = true, .deadline = deadline});
  if (self.is_woken) {
    call.read(word);
    return 0;
  }
  std::erase(word.waiters, &self);
  call.write(word);
  if (deadline > Call::now()) return 0;
  call.retell(futex_times_out);
  return fail_with(ETIMEDOUT);
}

long wake(Call& call, int* address, int most) {
  Object& word = Call::run().object_at(address);
  call.step(futex_notifies, &word, word.waiters.empty() ? Kind::look : Kind::change);
  call.read(word);
  // Linux keeps private and shared waiters apart.
  const auto matches = [&](const Thread* waiter) { return waiter->is_futex_private == call.thread().is_futex_private; };
  const std::size_t matching = word.waiters.size() - std::ranges::partition(word.waiters, matches).size();
  const std::size_t count = std::min(matching, static_cast<std::size_t>(std::max(most, 1)));
  const bool wakes_all = count == matching;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t position = wakes_all ? 0 : Call::run().simulation().pick(matching - i);
    word.waiters[position]->is_woken = true;
    word.waiters.erase(word.waiters.begin() + static_cast<std::ptrdiff_t>(position));
  }
  if (count > 0) call.write(word);
  return static_cast<long>(count);
}

long futex(Call& call, int* word, int operation, int value, const timespec* time, unsigned bits) {
  if (void* const copy = Call::run().in_wait_table(word)) word = static_cast<int*>(copy);
  const int command = operation & FUTEX_CMD_MASK;
  call.thread().is_futex_private = (operation & FUTEX_PRIVATE_FLAG) != 0;
  const bool matches_any = bits == FUTEX_BITSET_MATCH_ANY;
  const clockid_t clock = (operation & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  if ((command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) && !is_valid_span(time)) return fail_with(EINVAL);
  if (command == FUTEX_WAIT) return wait(call, word, value, deadline_after(time));
  if (command == FUTEX_WAIT_BITSET && matches_any) return wait(call, word, value, deadline_at(clock, time));
  if (command == FUTEX_WAKE || (command == FUTEX_WAKE_BITSET && matches_any)) return wake(call, word, value);
  call.refuse("futex operation " + std::to_string(command) + " cannot be scheduled");
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved names
extern "C" long syscall(long number, ...) noexcept {
  std::array<long, 6> a{};
  std::va_list arguments;
  va_start(arguments, number);
  for (long& argument : a) argument = va_arg(arguments, long);
  va_end(arguments);

  Call call;
  if (call && number == SYS_gettid) return id_of_thread(call.thread().index);
  if (call && whole_program != nullptr && number == SYS_getpid) return id_of_thread(0);
  if (call && whole_program != nullptr && number == SYS_getrandom) {
    void* const buffer = reinterpret_cast<void*>(a[0]);  // NOLINT(performance-no-int-to-ptr)
    fill_at_random(call, buffer, static_cast<std::size_t>(a[1]));
    return a[1];
  }
  if (call && number != SYS_futex) enter_kernel(call, calls_kernel);
  if (!call || number != SYS_futex) return TPE_REAL(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
  // NOLINTBEGIN(performance-no-int-to-ptr)
  return futex(call, reinterpret_cast<int*>(a[0]), static_cast<int>(a[1]), static_cast<int>(a[2]),
               reinterpret_cast<const timespec*>(a[3]), static_cast<unsigned>(a[5]));
  // NOLINTEND(performance-no-int-to-ptr)
}

}  // namespace tpe::checking
