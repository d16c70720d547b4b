#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <utility>

#include "tpe/detail/platform/platform.h"

namespace TPE_NAMESPACE::detail {

// The interrupt of one run of one task: a flag, a stop token, and the means to wake the thread. A worker reuses one
// Run for all its tasks, and between them the flag tells it to stop waiting and look at the pool again.
class Run {
 public:
  // Makes a Run the current one on this thread, for the length of a task.
  class Scope {
   public:
    explicit Scope(Run& run) noexcept : run_(run) { platform::thread_locals().run = &run; }
    ~Scope() {
      platform::thread_locals().run = run_.outer_;
      if (run_.token_.stop_possible()) run_.drop_stop_token();
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Run& run_;
  };

  // `outer` is the run that this one is nested in, as under caller-runs, or null.
  explicit Run(Run* outer) noexcept : outer_(outer) {}

  // Null outside a task.
  static Run* current() noexcept { return platform::thread_locals().run; }

  // Raises the flag, wakes the thread and stops the token. The last runs the user's stop callbacks, so a caller that
  // holds a lock takes the steps one by one. Any thread may call these.
  void interrupt();
  void raise_flag() { mark_.store(Mark::raised); }
  void request_stop() TPE_EXCLUDES(mutex_);

  // The rest is for the run's own thread.
  [[nodiscard]] bool is_interrupted() const;
  void clear_flag();
  void forget_interrupts() {
    if (mark_.load() != Mark::none) mark_.store(Mark::none);
  }
  std::stop_token stop_token() TPE_EXCLUDES(mutex_);

  // A worker says which task it is running, and where to count that task's failure. Only the task's future sees it
  // fail.
  void count_failures_in(Atomic<std::uint64_t>& count) noexcept { failures_ = &count; }
  void set_task(std::uint64_t task) noexcept { task_ = task; }
  void note_failure_of(std::uint64_t task);

  // Nested runs share the outermost one's, so that an interrupt of any of them ends the wait.
  Parker& parker() noexcept { return outer_ == nullptr ? parker_ : outer_->parker(); }

 private:
  enum class Mark { none, raised, cleared };  // a cleared interrupt has still stopped the token

  struct RequestStop {
    std::stop_source source;
    void operator()() { source.request_stop(); }
  };

  TPE_OUT_OF_LINE void drop_stop_token() TPE_EXCLUDES(mutex_);

  Run* const outer_;
  std::uint64_t task_ = 0;
  Atomic<std::uint64_t>* failures_ = nullptr;
  Atomic<Mark> mark_{Mark::none};
  Parker parker_;

  std::stop_token token_;  // empty until a callable asks for it
  std::optional<std::stop_callback<RequestStop>> stop_with_outer_;

  Mutex mutex_;
  std::stop_source source_ TPE_GUARDED_BY(mutex_){std::nostopstate};
};

}  // namespace TPE_NAMESPACE::detail
