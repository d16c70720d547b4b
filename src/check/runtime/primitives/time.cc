// Clocks, sleeps and yields, on virtual time. Every run begins at the same moment.
#include <sched.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "src/check/runtime/primitives/primitives.h"
#include "src/check/runtime/real.h"

namespace tpe::checking {
namespace {

using Kind = Call::Kind;
using sim::Time;

constexpr Time second = 1'000'000'000;
constexpr Time microsecond = 1'000;
constexpr Time seconds_in_two_centuries = 200LL * 365 * 24 * 3600;

constexpr Action sleeps{"", "sleeps"};
constexpr Action polls{"", "keeps reading the clock"};
constexpr Action reads_clock{""};
constexpr Action yields{""};

constexpr int reads_before_polling = 2000;
constexpr int reads_between_naps = 50;

// The wall clock starts at 2025-01-01 00:00 UTC, and the others a day after they were 0.
Time seconds_at_start(clockid_t clock) {
  return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI ? 1'735'689'600 : 86'400;
}

Time deadline_from(Time start, Time seconds, Time nanoseconds) {
  if (seconds >= seconds_in_two_centuries - (start / second)) return sim::never;
  return seconds < 0 ? 0 : start + (seconds * second) + nanoseconds;
}

void sleep_until(Call& call, Time deadline) {
  static constexpr bool nothing = false;
  if (deadline <= Call::now()) return call.step_at_once(yields, nullptr, Kind::yield);
  call.step_at_once(sleeps, nullptr, Kind::change, {.until_set = &nothing, .deadline = deadline});
}

// A thread that keeps reading a clock which stands still is waiting for it to move. It naps for an eighth of the time
// that it has waited so far, or until something that it has been looking at changes.
void nap_if_polling(Call& call) {
  Thread& self = call.thread();
  if (std::exchange(self.clock_read_at, Call::now()) != Call::now()) {
    self.clock_reads = 0;
    self.polling_since = sim::never;
  }
  if (++self.clock_reads < (self.polling_since == sim::never ? reads_before_polling : reads_between_naps)) return;
  self.polling_since = std::min(self.polling_since, Call::now());
  const Time nap = std::clamp((Call::now() - self.polling_since) / 8, microsecond, 3600 * second);
  self.loop.is_fresh = false;
  call.step_at_once(polls, nullptr, Kind::look, {.until_set = &self.loop.is_fresh, .deadline = Call::now() + nap});
  self.clock_reads = 0;
  self.clock_read_at = Call::now();
}

// Unless a time-out may fire early, time cannot move while this thread can run, and nothing is gained by preempting it.
timespec read_clock(Call& call, clockid_t clock) {
  nap_if_polling(call);
  if (Call::run().limits().faults.early_timeouts > 0) call.step(reads_clock, nullptr, Kind::look);
  Call::run().simulation().read({static_cast<std::uint64_t>(Call::now()), 0});
  return {seconds_at_start(clock) + (Call::now() / second), Call::now() % second};
}

}  // namespace

Time deadline_at(clockid_t clock, const timespec* moment) {
  if (moment == nullptr) return sim::never;
  return deadline_from(0, std::max<Time>(moment->tv_sec, 0) - seconds_at_start(clock), moment->tv_nsec);
}

Time deadline_after(const timespec* span) {
  Call::run().simulation().read({static_cast<std::uint64_t>(Call::now()), 0});
  return span == nullptr ? sim::never : deadline_from(Call::now(), span->tv_sec, span->tv_nsec);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, concurrency-mt-unsafe): glibc's names
extern "C" {

int clock_gettime(clockid_t clock, timespec* moment) noexcept {
  Call call;
  if (!call) return TPE_REAL(clock_gettime)(clock, moment);
  *moment = read_clock(call, clock);
  return 0;
}

int gettimeofday(timeval* moment, void* zone) noexcept {
  Call call;
  if (!call) return TPE_REAL(gettimeofday)(moment, zone);
  const timespec now = read_clock(call, CLOCK_REALTIME);
  *moment = {now.tv_sec, now.tv_nsec / microsecond};
  return 0;
}

time_t time(time_t* copy) noexcept {
  Call call;
  if (!call) return TPE_REAL(time)(copy);
  const time_t now = read_clock(call, CLOCK_REALTIME).tv_sec;
  if (copy != nullptr) *copy = now;
  return now;
}

int nanosleep(const timespec* span, timespec* left) {
  Call call;
  if (!call) return TPE_REAL(nanosleep)(span, left);
  sleep_until(call, deadline_after(span));
  return 0;
}

int clock_nanosleep(clockid_t clock, int flags, const timespec* when, timespec* left) {
  Call call;
  if (!call) return TPE_REAL(clock_nanosleep)(clock, flags, when, left);
  sleep_until(call, (flags & TIMER_ABSTIME) != 0 ? deadline_at(clock, when) : deadline_after(when));
  return 0;
}

int usleep(useconds_t microseconds) {
  Call call;
  if (!call) return TPE_REAL(usleep)(microseconds);
  const timespec span{0, microseconds * microsecond};
  sleep_until(call, deadline_after(&span));
  return 0;
}

unsigned sleep(unsigned seconds) {
  Call call;
  if (!call) return TPE_REAL(sleep)(seconds);
  const timespec span{seconds, 0};
  sleep_until(call, deadline_after(&span));
  return 0;
}

// The thread's next step is a scheduling point anyway.
int sched_yield() noexcept {
  Call call;
  if (!call) return TPE_REAL(sched_yield)();
  call.step_at_once(yields, nullptr, Kind::yield);
  return 0;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name, concurrency-mt-unsafe)

}  // namespace tpe::checking
