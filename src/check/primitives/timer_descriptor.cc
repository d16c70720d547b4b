// timerfd, on virtual time. An eventfd is read in the same way, so it stands in, and each expiry adds to it.
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>

#include "src/check/primitives/system_call.h"

namespace tpe::checking {
namespace {

constexpr engine::Time one_second = 1'000'000'000;

timespec as_span(engine::Time time) { return {time / one_second, time % one_second}; }
bool is_zero(const timespec& time) { return time.tv_sec == 0 && time.tv_nsec == 0; }

Descriptors::Timer* timer_at(int descriptor) {
  const auto found = Call::run().descriptors.timers.find(descriptor);
  return found == Call::run().descriptors.timers.end() ? nullptr : &found->second;
}

// The real one is made first, to check the arguments. One that a static makes outlives the run, and so stays real.
Word creates_timer(SystemCall& system) {
  enter_kernel(system.call, system.action);
  const int real = as_int(system.make());
  note_opening(system.call, real);
  if (real < 0 || system.call.thread().initialisers > 0) return real;
  close(real);
  const int descriptor = eventfd(0, system.number(1));
  Call::run().descriptors.create(descriptor);
  Call::run().descriptors.timers[descriptor] = {system.number(0)};
  return descriptor;
}

void describe(Call& call, const Descriptors::Timer& timer, itimerspec* setting) {
  call.touch_for_caller(setting, sizeof *setting, Touch::write);
  if (setting != nullptr)
    *setting = {as_span(timer.interval), as_span(timer.due == engine::never ? 0 : timer.due - Call::now())};
}

Word reads_timer(SystemCall& system) {
  enter_kernel(system.call, system.action);
  const Descriptors::Timer* const timer = timer_at(system.number(0));
  if (timer == nullptr) return system.make();
  describe(system.call, *timer, system.pointer<itimerspec>(1));
  return 0;
}

Word sets_timer(SystemCall& system) {
  enter_kernel(system.call, system.action);
  Descriptors::Timer* const timer = timer_at(system.number(0));
  const itimerspec setting = *system.pointer<itimerspec>(2);
  if (timer == nullptr && !is_zero(setting.it_value)) {
    system.call.refuse("timerfd_settime would run on real time",
                       "Create the timer inside the body, and do not duplicate it.");
  }
  if (timer == nullptr || !is_valid_span(&setting.it_value) || !is_valid_span(&setting.it_interval))
    return system.make();
  describe(system.call, *timer, system.pointer<itimerspec>(3));
  eventfd_t expirations = 0;
  if (pollfd unread{system.number(0), POLLIN, 0}; poll(&unread, 1, 0) > 0) eventfd_read(unread.fd, &expirations);
  const bool is_moment = (system.number(1) & TFD_TIMER_ABSTIME) != 0;
  timer->due = is_zero(setting.it_value) ? engine::never
               : is_moment               ? deadline_at(timer->clock, &setting.it_value)
                                         : deadline_after(&setting.it_value);
  const engine::Time after_interval = deadline_after(&setting.it_interval);
  timer->interval = after_interval == engine::never ? 0 : after_interval - Call::now();
  system.call.thread().release(Call::run().descriptors.channel_of(system.number(0)).written);
  return 0;
}

}  // namespace

void expire_timers(Call& call) {
  for (auto& [descriptor, timer] : Call::run().descriptors.timers) {
    Call::run().simulation().read({static_cast<std::uint64_t>(Call::now()), 0});
    if (timer.due > Call::now()) continue;
    const engine::Time expirations = timer.interval == 0 ? 1 : 1 + ((Call::now() - timer.due) / timer.interval);
    timer.due = timer.interval == 0 ? engine::never : timer.due + (expirations * timer.interval);
    eventfd_write(descriptor, static_cast<eventfd_t>(expirations));
    note_kernel_change(call);
  }
}

engine::Time next_timer_expiry() {
  engine::Time next = engine::never;
  for (const auto& [descriptor, timer] : Call::run().descriptors.timers) next = std::min(next, timer.due);
  return next;
}

TPE_SYSTEM_CALL(timerfd_create, creates_timer)
TPE_DESCRIPTOR_CALL(timerfd_gettime, reads_timer)
TPE_DESCRIPTOR_CALL(timerfd_settime, sets_timer)

}  // namespace tpe::checking
