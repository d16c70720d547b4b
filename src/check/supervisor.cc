#include "src/check/supervisor.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <optional>
#include <thread>

#include "src/check/primitives/primitives.h"
#include "src/check/process.h"
#include "src/engine/crash_guard.h"

namespace tpe::checking {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Seconds longest_block = 2s;
constexpr Seconds longest_computation = 5s;
constexpr Seconds time_to_finish_run = 1s;  // a run that is abandoned may leave the program's statics in disorder
constexpr Seconds between_reports = 10s;

Seconds cpu_time_of(pthread_t thread) {
  clockid_t clock{};
  timespec used{};
  if (pthread_getcpuclockid(thread, &clock) == 0) clock_gettime(clock, &used);
  return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

// A busy machine slows the search without making it look stuck: computing is measured in its own CPU time, and a thread
// that only lacks a core is not asleep.
class Watch {
 public:
  Watch(pthread_t thread, Seconds time_limit) : thread_(thread), time_limit_(time_limit) {}

  [[nodiscard]] Seconds interval() const { return std::clamp<Seconds>(time_limit_ / 20, 5ms, 100ms); }
  [[nodiscard]] Seconds elapsed() const { return Clock::now() - start_; }

  Alarm look(const ThreadStatus& status) {
    if (engine::has_progressed()) {
      asleep_for_ = {};
      cpu_at_progress_ = cpu_time_of(thread_);
    } else {
      asleep_for_ = status.is_asleep() ? asleep_for_ + interval() : Seconds();
    }
    if (asleep_for_ >= std::clamp<Seconds>(time_limit_ / 2, 50ms, longest_block)) return Alarm::blocked;
    if (cpu_time_of(thread_) - cpu_at_progress_ >= longest_computation) return Alarm::computing;
    return elapsed() >= time_limit_ + time_to_finish_run && asleep_for_ == Seconds() ? Alarm::out_of_time : Alarm::none;
  }

  // A run that takes steps notices by itself that it is out of time, and a signal could strike it inside the allocator.
  // So only one that has computed for a while with no step is sent one.
  [[nodiscard]] bool has_ignored_time_limit() const {
    return cpu_time_of(thread_) - cpu_at_progress_ >= time_to_finish_run;
  }

 private:
  const pthread_t thread_;
  const Seconds time_limit_;
  const Clock::time_point start_ = Clock::now();
  Seconds asleep_for_{};
  Seconds cpu_at_progress_{};
};

}  // namespace

void supervise(const std::function<void()>& search, Seconds time_limit, std::atomic<Alarm>& alarm,
               const std::function<void(Seconds)>& show_progress) {
  std::optional<ThreadStatus> status;
  std::atomic<bool> has_status = false;
  std::promise<void> may_return_signals;
  std::promise<void> result;
  const std::future<void> has_ended = result.get_future();
  std::exception_ptr error;
  std::jthread searcher([&] {
    const engine::BorrowedSignals signals;
    const BorrowedTerminateHandler terminate_handler;
    status.emplace();
    has_status = true;
    try {
      search();
    } catch (...) {
      error = std::current_exception();
    }
    result.set_value();
    may_return_signals.get_future().wait();  // or one that is on its way would reach their owner
  });

  Watch watch(searcher.native_handle(), time_limit);
  for (Seconds next_report = between_reports; has_ended.wait_for(watch.interval()) != std::future_status::ready;) {
    if (!has_status || status->is_being_debugged()) continue;
    if (watch.elapsed() >= next_report) {
      show_progress(next_report);
      next_report += between_reports;
    }
    const Alarm found = watch.look(*status);
    if (found == Alarm::none) continue;
    alarm.store(found);
    if (found != Alarm::out_of_time || watch.has_ignored_time_limit()) {
      pthread_kill(searcher.native_handle(), engine::stuck_signal);
    }
  }
  may_return_signals.set_value();
  searcher.join();
  if (error) std::rethrow_exception(error);
}

}  // namespace tpe::checking
