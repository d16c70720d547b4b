#include "src/check/runtime/supervisor.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <future>
#include <iostream>
#include <thread>

#include "src/check/runtime/primitives/primitives.h"
#include "src/check/runtime/process.h"
#include "src/sim/crash_guard.h"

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

  Alarm look(pid_t kernel_id) {
    if (sim::has_progressed()) {
      asleep_for_ = {};
      cpu_at_progress_ = cpu_time_of(thread_);
    } else {
      asleep_for_ = is_asleep(kernel_id) ? asleep_for_ + interval() : Seconds();
    }
    if (asleep_for_ >= std::clamp<Seconds>(time_limit_ / 2, 50ms, longest_block)) return Alarm::blocked;
    if (cpu_time_of(thread_) - cpu_at_progress_ >= longest_computation) return Alarm::computing;
    return elapsed() >= time_limit_ + time_to_finish_run && asleep_for_ == Seconds() ? Alarm::out_of_time : Alarm::none;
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
               const std::function<std::string()>& progress) {
  std::atomic<pid_t> kernel_id = 0;
  std::promise<void> may_return_signals;
  std::promise<void> result;
  const std::future<void> has_ended = result.get_future();
  std::exception_ptr error;
  std::jthread searcher([&] {
    const sim::BorrowedSignals signals;
    const BorrowedTerminateHandler terminate_handler;
    kernel_id = gettid();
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
    if (is_being_debugged()) continue;
    if (watch.elapsed() >= next_report) {
      std::cerr << "tpe::check: " + progress() + " after " + std::to_string(static_cast<int>(next_report.count())) +
                       " s\n";
      next_report += between_reports;
    }
    const Alarm found = watch.look(kernel_id);
    if (found == Alarm::none) continue;
    // A run that takes steps notices by itself that it is out of time, so the signal waits for the next look.
    if (alarm.exchange(found) == found || found != Alarm::out_of_time)
      pthread_kill(searcher.native_handle(), sim::stuck_signal);
  }
  may_return_signals.set_value();
  searcher.join();
  if (error) std::rethrow_exception(error);
}

}  // namespace tpe::checking
