// Clocks, sleeps and yields, on virtual time. Every run begins at the same moment.
#include <sched.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "src/check/primitives/system_call.h"
#include "src/check/real.h"

namespace tpe::checking {
namespace {

using Kind = Call::Kind;
using engine::Time;

constexpr Time second = 1'000'000'000;
constexpr Time microsecond = 1'000;
constexpr Time seconds_in_two_centuries = 200LL * 365 * 24 * 3600;

constexpr Action sleeps{"", "sleeps"};
constexpr Action polls_the_clock{"", "keeps reading the clock"};
constexpr Action reads_clock{""};
constexpr Action yields{""};

constexpr int reads_before_polling = 2000;
constexpr int reads_between_naps = 50;

// The negative numbers are the processor clocks of other threads and processes.
bool is_processor_clock(clockid_t clock) {
  return clock == CLOCK_THREAD_CPUTIME_ID || clock == CLOCK_PROCESS_CPUTIME_ID || clock < 0;
}

bool exists(clockid_t clock) {
  return clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC || clock_getres(clock, nullptr) == 0;
}

// The wall clock starts at 2025-01-01 00:00 UTC, and the others a day after they were 0.
Time seconds_at_start(clockid_t clock) {
  return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_REALTIME_ALARM ||
                 clock == CLOCK_TAI
             ? 1'735'689'600
             : 86'400;
}

Time deadline_from(Time start, Time seconds, Time nanoseconds) {
  if (seconds >= seconds_in_two_centuries - (start / second)) return engine::never;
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
    self.polling_since = engine::never;
  }
  if (++self.clock_reads < (self.polling_since == engine::never ? reads_before_polling : reads_between_naps)) return;
  self.polling_since = std::min(self.polling_since, Call::now());
  const Time nap = std::clamp((Call::now() - self.polling_since) / 8, microsecond, 3600 * second);
  self.loop.is_fresh = false;
  if (Call::run().threads().size() > 1) Call::run().caveats().has_ended_turn = true;
  const Time start = Call::now();
  call.step_at_once(polls_the_clock, nullptr, Kind::look, {.until_set = &self.loop.is_fresh, .deadline = start + nap});
  self.processor_time += Call::now() - start;
  self.clock_reads = 0;
  self.clock_read_at = Call::now();
}

// Only a thread that polls a clock uses up any.
Time processor_time(const Call& call, clockid_t clock) {
  Time used = 0;
  for (const Thread* const thread : Call::run().threads()) {
    clockid_t own = 0;
    const bool is_asked_for =
        clock < 0 ? pthread_getcpuclockid(Call::run().homes.handle_of(thread->index), &own) == 0 && own == clock
                  : clock == CLOCK_PROCESS_CPUTIME_ID || thread == &call.thread();
    if (is_asked_for) used += thread->processor_time;
  }
  return used;
}

// Unless a time-out may fire early, time cannot move while this thread can run, and nothing is gained by preempting it.
timespec read_clock(Call& call, clockid_t clock) {
  nap_if_polling(call);
  if (Call::run().limits().faults.early_timeouts > 0) call.step(reads_clock, nullptr, Kind::look);
  const Time now = is_processor_clock(clock) ? processor_time(call, clock) : Call::now();
  Call::run().simulation().read({static_cast<std::uint64_t>(now), 0});
  return {(is_processor_clock(clock) ? 0 : seconds_at_start(clock)) + (now / second), now % second};
}

template <class T>
void give(Call& call, T* place, const T& value) {
  call.touch_for_caller(place, sizeof value, Touch::write);
  if (place != nullptr) *place = value;
}

}  // namespace

Time deadline_at(clockid_t clock, const timespec* moment) {
  if (moment == nullptr) return engine::never;
  return deadline_from(0, std::max<Time>(moment->tv_sec, 0) - seconds_at_start(clock), moment->tv_nsec);
}

bool is_valid_deadline(clockid_t clock, const timespec* moment) {
  const bool is_a_time = moment == nullptr || (moment->tv_nsec >= 0 && moment->tv_nsec < second);
  return is_a_time && (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC);
}

bool is_valid_span(const timespec* span) {
  return is_valid_deadline(CLOCK_MONOTONIC, span) && (span == nullptr || span->tv_sec >= 0);
}

Time deadline_after(const timespec* span) {
  Call::run().simulation().read({static_cast<std::uint64_t>(Call::now()), 0});
  return span == nullptr ? engine::never : deadline_from(Call::now(), span->tv_sec, span->tv_nsec);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, concurrency-mt-unsafe): glibc's names
extern "C" {

int clock_gettime(clockid_t clock, timespec* moment) noexcept {
  Call call;
  if (!call) return TPE_REAL(clock_gettime)(clock, moment);
  if (!exists(clock)) return fail_with(EINVAL);
  give(call, moment, read_clock(call, clock));
  return 0;
}

int timespec_get(timespec* moment, int base) noexcept {
  Call call;
  if (!call || base != TIME_UTC) return TPE_REAL(timespec_get)(moment, base);
  give(call, moment, read_clock(call, CLOCK_REALTIME));
  return base;
}

clock_t clock() noexcept {
  Call call;
  if (!call) return TPE_REAL(clock)();
  const timespec used = read_clock(call, CLOCK_PROCESS_CPUTIME_ID);
  return (used.tv_sec * CLOCKS_PER_SEC) + (used.tv_nsec / microsecond);
}

int gettimeofday(timeval* moment, void* zone) noexcept {
  Call call;
  if (!call) return TPE_REAL(gettimeofday)(moment, zone);
  const timespec now = read_clock(call, CLOCK_REALTIME);
  give(call, moment, {now.tv_sec, now.tv_nsec / microsecond});
  give(call, static_cast<struct timezone*>(zone), {});
  return 0;
}

time_t time(time_t* copy) noexcept {
  Call call;
  if (!call) return TPE_REAL(time)(copy);
  const time_t now = read_clock(call, CLOCK_REALTIME).tv_sec;
  give(call, copy, now);
  return now;
}

int nanosleep(const timespec* span, timespec* left) {
  Call call;
  if (!call) return TPE_REAL(nanosleep)(span, left);
  if (!is_valid_span(span)) return fail_with(EINVAL);
  sleep_until(call, deadline_after(span));
  return 0;
}

int clock_nanosleep(clockid_t clock, int flags, const timespec* when, timespec* left) {
  Call call;
  if (!call) return TPE_REAL(clock_nanosleep)(clock, flags, when, left);
  const timespec long_past{};  // the system knows best which clocks can be slept on
  if (const int error = TPE_REAL(clock_nanosleep)(clock, TIMER_ABSTIME, &long_past, nullptr)) return error;
  if (!is_valid_span(when)) return EINVAL;
  if (is_processor_clock(clock)) call.refuse("a sleep on a processor clock cannot be scheduled");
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
