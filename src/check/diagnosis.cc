#include "src/check/diagnosis.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <map>
#include <ranges>

#include "src/check/process.h"
#include "src/check/program/whole_program.h"
#include "src/check/symbols.h"
#include "src/engine/crash_guard.h"

namespace tpe::checking {
namespace {

using check::Failure;

// The step at which `holder` took the lock.
Finding::Remark remark_on_holder(const Run& run, const Thread& holder, const Object& lock) {
  Finding::Remark remark{{.object = lock.address, .thread = holder.index},
                         holder.has_ended ? "has ended, and still holds @" : "holds @"};
  for (const Step& step : std::views::reverse(run.trace)) {
    if (step.thread != holder.index || step.object != lock.address || step.is_waiting) continue;
    remark.step = step;
    break;
  }
  return remark;
}

std::vector<Finding::Remark> who_waits_for_what(Run& run) {
  std::vector<Finding::Remark> remarks;
  std::vector<const Object*> awaited;
  for (const Thread* thread : run.threads()) {
    if (thread->has_ended) continue;
    Step step = thread->next;
    step.thread = thread->index;
    step.is_waiting = !run.wait_of(*thread).is_over(run.simulation().now());
    remarks.push_back({step, step.is_waiting ? "" : "is still running"});
    if (step.is_waiting && thread->next_object != nullptr && std::ranges::count(awaited, thread->next_object) == 0) {
      awaited.push_back(thread->next_object);
    }
  }
  for (const Object* lock : awaited) {
    for (const Thread* holder : lock->holders) remarks.push_back(remark_on_holder(run, *holder, *lock));
  }
  return remarks;
}

bool depends_on_outside(const Run& run) {
  return std::ranges::any_of(run.threads(), [&](const Thread* thread) {
    return !thread->has_ended && thread->next.object != 0 && !run.owns(thread->next.object);
  });
}

// The caller of explore, the thread that searches, and those that lend their identities are expected.
void refuse_if_strangers_could_help(const Run& run, Finding& finding) {
  if (!depends_on_outside(run) || ThreadStatus().threads_of_process() <= 2 + run.homes.size()) return;
  finding.failure = Failure::unsupported;
  finding.headline =
      "the run waits for something from outside the body, and the process has threads that it cannot see";
  finding.advice = "Start every thread, and create every pool, inside the body.";
}

Finding::Remark remark_on_interrupted(Run& run, std::string text) {
  Thread& thread = *run.threads()[run.simulation().current_thread()];
  const Site site = thread.calls.site_of(engine::interrupted_at() + 1, run.calls, run.libraries);
  return {{.site = site, .thread = thread.index}, std::move(text)};
}

const char* verb_for(Touch touch) {
  switch (touch) {
    case Touch::read: return "reads it";
    case Touch::write: return "writes it";
    case Touch::atomic_read: return "reads it atomically, or synchronises on it";
    case Touch::atomic_write: return "writes it atomically";
    case Touch::watch: return "waits on it";
    case Touch::destroy: return "destroys it";
    case Touch::end_life: return "ends its life";
    case Touch::free: break;
  }
  return "frees it";
}

Finding::Remark remark_on(const Access& access) {
  return {{.site = access.site, .thread = access.thread}, verb_for(access.touch)};
}

// The latest store after the earlier access and load before the later one that are on the same atomic, and too weak.
std::vector<Finding::Remark> orders_to_strengthen(std::span<const Step> trace, const Access& access,
                                                  const Access& earlier) {
  using enum Step::Order;
  std::map<Address, const Step*> stores;
  std::vector<Finding::Remark> pair;
  for (const Step& step : trace.subspan(earlier.steps_before)) {
    if (step.thread == earlier.thread && step.store != none) stores[step.object] = &step;
    if (step.thread != access.thread || step.load == none || !stores.contains(step.object)) continue;
    const Step& store = *stores[step.object];
    if (store.store == strong && step.load == strong) continue;
    pair = {{store, store.store == strong ? "writes @ with release" : "writes @, and needs release,"},
            {step, step.load == strong ? "reads @ with acquire" : "reads @, and needs acquire,"}};
  }
  return pair;
}

std::string advice_on_race_at(Address address) {
  const std::string& variable = variable_at(address);
  return (variable.empty() ? "" : "The variable is " + variable + ". ") +
         "If the race is by design, excuse a function or variable with TPE_CHECK_OPTIONS=suppressions=race:NAME.";
}

// Why something that the run does not schedule might end the thread's wait for descriptors, or nothing.
std::string outside_hope_of(Run& run, const Thread& thread) {
  for (pollfd awaited : thread.awaited_descriptors) {
    const Descriptors::Channel& channel = run.descriptors.channel_of(awaited.fd);
    if (!channel.is_private) return "another process may hold the other end of its descriptor";
    if (poll(&awaited, 1, 0) > 0) return "a call that is not scheduled has made its descriptor ready";
    if (channel.socket && awaited.events == POLLOUT) return "a real TCP connection has room for more unread data";
    if (run.descriptors.has_listened && !run.descriptors.has_connected) return "it waits for a client from outside";
  }
  return {};
}

void refuse_if_outside_world_could_help(Run& run, Finding& finding) {
  std::string hope = run.caveats().has_signalled_process ? "the signal might have interrupted a wait" : "";
  for (const Thread* const thread : run.threads()) {
    if (hope.empty() && !thread->has_ended) hope = outside_hope_of(run, *thread);
  }
  if (hope.empty()) return;
  finding.failure = Failure::unsupported;
  finding.headline = "no thread can go on, and one is blocked in a system call, but " + hope;
  finding.advice = "Only the program's own threads are scheduled, so this is not known to be a deadlock.";
}

}  // namespace

Finding diagnose_deadlock(Run& run) {
  Finding finding{Failure::deadlock, "no thread can go on", who_waits_for_what(run)};
  if (run.threads().front()->has_ended && whole_program == nullptr) {
    finding.headline = "the body has returned, and left a thread that waits for ever";
    finding.advice = "Every thread must end within the run, even one that is detached or belongs to a static.";
  }
  refuse_if_outside_world_could_help(run, finding);
  refuse_if_strangers_could_help(run, finding);
  return finding;
}

Finding diagnose_livelock(Run& run) {
  const std::string limit = std::to_string(run.limits().steps);
  const std::string option =
      whole_program == nullptr ? "Options::step_limit." : "the limit with TPE_CHECK_OPTIONS=step_limit=N.";
  Finding finding{Failure::livelock, "the run has not ended after " + limit + " steps", who_waits_for_what(run),
                  "If it is only long, raise " + option};
  // A body is written to be short. A program that knows nothing of the checker may well be long.
  if (whole_program != nullptr && !run.has_only_repeated_lately()) finding.failure = Failure::unsupported;
  const auto sleeps_on = [&](const Thread* thread) {
    return run.wait_of(*thread).deadline != engine::never && thread->waiting_since_step < run.steps() / 2;
  };
  if (std::ranges::any_of(run.threads(), sleeps_on)) {
    finding.failure = Failure::unsupported;
    finding.headline = "after " + limit + " steps, time has still not reached a deadline that could end the run";
    finding.advice = "Poll less often, wait less long, or raise " + option;
  }
  refuse_if_strangers_could_help(run, finding);
  return finding;
}

Finding diagnose_stuck(Run& run, Alarm alarm) {
  if (alarm == Alarm::blocked) {
    const std::string call = symbol_at(engine::interrupted_at() + 1);
    return {Failure::unsupported,
            "a thread is blocked in a system call that cannot be scheduled" + (call.empty() ? "" : " (" + call + ")"),
            {remark_on_interrupted(run, "is blocked")},
            "It waits for the outside world. Put a fake in the place of that pipe, socket, terminal or process."};
  }
  return {Failure::livelock,
          "a thread has computed for 5 seconds without touching memory that another could change",
          {remark_on_interrupted(run, "is still running")},
          "The compiler may read a variable that is not atomic only once for a whole loop."};
}

Finding diagnose_crash(Run& run, int signal) {
  return {Failure::crash,
          signal == SIGABRT ? "abort() was called" : std::string("a thread got SIG") + sigabbrev_np(signal),
          {remark_on_interrupted(run, "crashes")}};
}

Finding diagnose_conflict(const Run& run, const Access& access, const Conflict& conflict) {
  const Access& earlier = conflict.earlier;
  const Thread& thread = *run.threads()[access.thread];
  Finding finding{
      Failure::data_race, "nothing orders two accesses to the same memory", {remark_on(earlier), remark_on(access)}};
  finding.steps_before_first = earlier.steps_before;
  if (earlier.touch == Touch::free) {
    finding.failure = Failure::use_after_free;
    finding.headline = access.touch == Touch::free ? "memory is freed twice" : "memory is used after it was freed";
  } else if (earlier.touch == Touch::destroy || access.touch == Touch::destroy) {
    finding.failure = Failure::use_after_free;
    finding.headline = "an object is destroyed, and nothing makes another thread's use of it come first";
  } else if (earlier.moment <= thread.seen_writes[earlier.thread]) {
    finding.advice = "An atomic passed from the first thread to the second, but not with release and acquire.";
    finding.causes = orders_to_strengthen(run.trace, access, earlier);
  } else if (access.touch == Touch::free) {
    finding.failure = Failure::use_after_free;
    finding.headline = "memory is freed, and nothing makes another thread's use of it come first";
  } else if (access.touch == Touch::end_life) {
    finding.failure = Failure::use_after_free;
    finding.headline = "a variable ends with its function or thread, and nothing makes another thread's use come first";
  } else if (whole_program != nullptr) {
    finding.advice = advice_on_race_at(conflict.address());
  }
  return finding;
}

}  // namespace tpe::checking
