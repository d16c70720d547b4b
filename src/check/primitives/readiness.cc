// Waiting for descriptors: poll, select, epoll_wait and a call that blocks.
//
// A thread waits on virtual time for a pipe, eventfd, timerfd, socket pair or TCP socket that the run has created, and
// looks again whenever another thread has made a system call. Anything else may be made ready from outside, so it is
// first really waited for.
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "src/check/primitives/system_call.h"

namespace tpe::checking {
namespace {

using Kind = Call::Kind;
using Span = std::optional<timespec>;  // none: for ever

constexpr timespec no_time{};

Descriptors::Channel& channel_of(int descriptor) { return Call::run().descriptors.channel_of(descriptor); }
const timespec* pointer_to(const Span& span) { return span ? &*span : nullptr; }

// After the call's step. `look` waits for at most the span that it is given, and returns as poll does.
template <class Look>
int await_ready(Call& call, const Action& action, const std::vector<pollfd>& awaited, const Span& span, Look look) {
  Thread& self = call.thread();
  Object& kernel = Call::run().kernel();
  call.read(kernel);
  if (!is_valid_span(pointer_to(span))) return look(span);
  const engine::Time deadline = deadline_after(pointer_to(span));
  const bool is_private =
      std::ranges::all_of(awaited, [](const pollfd& each) { return channel_of(each.fd).is_private; });
  for (const pollfd& each : awaited) note_use(call, each.fd);
  int ready = look(is_private ? no_time : span);
  while (ready == 0 && Call::now() < deadline) {
    self.is_woken = false;
    self.awaited_descriptors = awaited;
    kernel.waiters.push_back(&self);
    call.write(kernel);
    step_in_kernel(call, action, Kind::change,
                   {.until_set = &self.is_woken, .deadline = std::min(deadline, next_timer_expiry())});
    self.awaited_descriptors.clear();
    for (const pollfd& each : awaited) note_use(call, each.fd);
    std::erase(kernel.waiters, &self);
    call.write(kernel);
    ready = look(no_time);
  }
  return ready;
}

int await_polled(Call& call, const Action& action, std::span<pollfd> polled, const Span& span, const sigset_t* mask) {
  std::vector<pollfd> awaited(polled.begin(), polled.end());
  std::erase_if(awaited, [](const pollfd& each) { return each.fd < 0; });
  return await_ready(call, action, awaited, span, [&](const Span& at_most) {
    return ppoll(polled.data(), polled.size(), pointer_to(at_most), mask);
  });
}

// A call's time-out is in milliseconds, in a timeval or in a timespec. The calls with a timespec have a signal mask
// next.
enum class Unit { milliseconds, timeval, timespec };

timespec as_timespec(const timeval& span) {
  return {span.tv_sec + (span.tv_usec / 1'000'000), span.tv_usec % 1'000'000 * 1000};
}

Span span_of(const SystemCall& system, std::size_t argument, Unit unit) {
  if (unit == Unit::milliseconds) {
    const int count = system.number(argument);
    return count < 0 ? Span() : timespec{count / 1000, count % 1000 * 1'000'000L};
  }
  if (system.pointer(argument) == nullptr) return {};
  if (unit == Unit::timespec) return *system.pointer<timespec>(argument);
  return as_timespec(*system.pointer<timeval>(argument));
}

const sigset_t* mask_of(const SystemCall& system, std::size_t argument, Unit unit) {
  return unit == Unit::timespec ? system.pointer<sigset_t>(argument) : nullptr;
}

template <Unit unit>
Word polls(SystemCall& system) {
  step_in_kernel(system.call, system.action, Kind::look);
  const std::span polled(system.pointer<pollfd>(0), system.size(1));
  for (const pollfd& each : polled) system.call.touch_for_caller(&each, offsetof(pollfd, revents), Touch::read);
  const int ready =
      await_polled(system.call, system.action, polled, span_of(system, 2, unit), mask_of(system, 3, unit));
  for (const pollfd& each : polled) {
    if (ready > 0 && (each.revents & ~POLLOUT) != 0) system.call.thread().acquire(channel_of(each.fd).written);
    system.call.touch_for_caller(&each.revents, sizeof each.revents, Touch::write);
  }
  return ready;
}

// select's three sets, of which any may be null.
std::vector<pollfd> members_of(const SystemCall& system, std::initializer_list<std::size_t> sets) {
  constexpr std::array<short, 4> events_by_argument{0, POLLIN, POLLOUT, POLLPRI};
  std::vector<pollfd> members;
  for (int descriptor = 0; descriptor < system.number(0); ++descriptor) {
    for (const std::size_t argument : sets) {
      const fd_set* const set = system.pointer<fd_set>(argument);
      if (set != nullptr && FD_ISSET(descriptor, set)) members.push_back({descriptor, events_by_argument[argument], 0});
    }
  }
  return members;
}

template <Unit unit>
Word selects(SystemCall& system) {
  step_in_kernel(system.call, system.action, Kind::look);
  const std::array sets = {system.pointer<fd_set>(1), system.pointer<fd_set>(2), system.pointer<fd_set>(3)};
  const auto words = static_cast<std::size_t>((std::max(system.number(0), 0) + NFDBITS - 1) / NFDBITS);
  std::array<std::vector<fd_mask>, 3> asked;
  for (std::size_t i = 0; i < sets.size(); ++i) {
    if (sets[i] != nullptr) asked[i].assign(sets[i]->fds_bits, sets[i]->fds_bits + words);
  }
  const Span span = span_of(system, 4, unit);
  const engine::Time deadline = deadline_after(pointer_to(span));
  const int ready =
      await_ready(system.call, system.action, members_of(system, {1, 2, 3}), span, [&](const Span& at_most) {
        for (std::size_t i = 0; i < sets.size(); ++i) {
          if (sets[i] != nullptr) std::ranges::copy(asked[i], sets[i]->fds_bits);
        }
        return pselect(system.number(0), sets[0], sets[1], sets[2], pointer_to(at_most), mask_of(system, 5, unit));
      });
  if (ready < 0) return ready;
  for (const pollfd& each : members_of(system, {1, 3})) system.call.thread().acquire(channel_of(each.fd).written);
  for (const fd_set* const set : sets) system.call.touch_for_caller(set, words * sizeof(fd_mask), Touch::write);
  if (unit == Unit::timeval && deadline != engine::never) {  // Linux says how much time is left
    const engine::Time microseconds = std::max<engine::Time>(deadline - Call::now(), 0) / 1000;
    *system.pointer<timeval>(4) = {microseconds / 1'000'000, microseconds % 1'000'000};
  }
  return ready;
}

// An event comes after the epoll_ctl that asked for it.
Word changes_epoll(SystemCall& system) {
  enter_kernel(system.call, system.action);
  const Descriptors::Interest changed{system.number(0), system.number(2)};
  note_use(system.call, changed.descriptor);
  const Word result = system.make();
  if (as_int(result) != 0) return result;
  std::erase_if(descriptors().interests,
                [&](const auto& each) { return each.epoll == changed.epoll && each.descriptor == changed.descriptor; });
  if (system.number(1) == EPOLL_CTL_DEL) return result;
  descriptors().interests.push_back({changed.epoll, changed.descriptor, *system.pointer<epoll_event>(3)});
  Descriptors::Channel& epoll = channel_of(changed.epoll);
  epoll.is_private = epoll.is_private && channel_of(changed.descriptor).is_private;
  system.call.thread().release(epoll.written);
  return result;
}

// It also comes after the write that caused it, which is known by its data if that is one descriptor's alone.
void acquire_cause(Thread& thread, int epoll, const epoll_event& event) {
  const auto is_source = [&](const Descriptors::Interest& each) {
    return each.epoll == epoll && each.event.data.u64 == event.data.u64;
  };
  if ((event.events & ~EPOLLOUT) == 0 || std::ranges::count_if(descriptors().interests, is_source) != 1) return;
  thread.acquire(channel_of(std::ranges::find_if(descriptors().interests, is_source)->descriptor).written);
}

Word awaits_epoll(SystemCall& system) {
  Call& call = system.call;
  step_in_kernel(call, system.action, Kind::look);
  const Span span = span_of(system, 3, Unit::milliseconds);
  const int milliseconds = system.number(3);
  const int ready = await_ready(call, system.action, {{system.number(0), POLLIN, 0}}, span, [&](const Span& at_most) {
    system.words[3] = at_most && at_most->tv_sec == 0 && at_most->tv_nsec == 0 ? 0 : milliseconds;
    return as_int(system.make());
  });
  if (ready <= 0) return ready;
  call.write(Call::run().kernel());  // it may have used up an edge
  call.thread().acquire(channel_of(system.number(0)).written);
  for (const epoll_event& event : std::span(system.pointer<epoll_event>(1), static_cast<std::size_t>(ready)))
    acquire_cause(call.thread(), system.number(0), event);
  call.touch_for_caller(system.pointer(1), static_cast<std::size_t>(ready) * sizeof(epoll_event), Touch::write);
  return ready;
}

Span time_out_of(int descriptor, short direction) {
  timeval span{};
  socklen_t size = sizeof span;
  const Descriptors::Channel& channel = channel_of(descriptor);
  if (channel.peer != nullptr || channel.socket)
    getsockopt(descriptor, SOL_SOCKET, direction == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &span, &size);
  return span.tv_sec == 0 && span.tv_usec == 0 ? Span() : as_timespec(span);
}

}  // namespace

bool waits_on_run(int descriptor, short direction) {
  if (!channel_of(descriptor).is_private) return false;
  const int flags = fcntl(descriptor, F_GETFL);
  return flags >= 0 && (flags & O_NONBLOCK) == 0 && (flags & O_ACCMODE) != (direction == POLLIN ? O_WRONLY : O_RDONLY);
}

bool await_descriptor(Call& call, const Action& action, int descriptor, short direction) {
  pollfd awaited{descriptor, direction, 0};
  return await_polled(call, action, {&awaited, 1}, time_out_of(descriptor, direction), nullptr) != 0;
}

TPE_SYSTEM_CALL(poll, polls<Unit::milliseconds>)
TPE_SYSTEM_CALL(ppoll, polls<Unit::timespec>)
TPE_SYSTEM_CALL(select, selects<Unit::timeval>)
TPE_SYSTEM_CALL(pselect, selects<Unit::timespec>)
TPE_DESCRIPTOR_CALL(epoll_ctl, changes_epoll)
TPE_DESCRIPTOR_CALL(epoll_wait, awaits_epoll)
TPE_DESCRIPTOR_CALL(epoll_pwait, awaits_epoll)

}  // namespace tpe::checking
