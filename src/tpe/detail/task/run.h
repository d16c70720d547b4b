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
      platform::thread_locals().run = run_.beneath_;
      if (run_.token_.stop_possible()) run_.drop_stop_token();
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Run& run_;
  };

  struct Apart {};

  // `outer` is the run that this one is nested in, as under caller-runs, or null. This one sees its interrupt.
  explicit Run(Run* outer) noexcept : Run(outer, outer) {}

  // For work that only happens to run on top of `beneath`, which may be null. Of the interrupts there, it sees only the
  // one that tells the whole thread to stop.
  Run(Run* beneath, Apart /*tag*/) noexcept
      : Run(beneath, beneath == nullptr ? nullptr : beneath->root_.thread_stop_) {}

  ~Run() {
    if (beneath_ != nullptr && mark_.load() != Mark::none) root_.interrupted_inner_runs_.fetch_sub(1);
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  // For a thread's outermost run: `stop` is interrupted too when the thread is to stop, and for no other reason.
  void stop_thread_with(Run& stop) noexcept { thread_stop_ = &stop; }

  // Null outside a task.
  static Run* current() noexcept { return platform::thread_locals().run; }

  // Raises the flag, wakes the thread and stops the token. The last runs the user's stop callbacks, so a caller that
  // holds a lock takes the steps one by one. Any thread may call these.
  void interrupt();
  void raise_flag() { mark_.store(Mark::raised); }
  void request_stop() TPE_EXCLUDES(mutex_);

  // The rest is for the run's own thread.
  [[nodiscard]] bool is_interrupted() const { return is_raised() || (outer_ != nullptr && is_outer_interrupted()); }
  void clear_flag();
  void forget_interrupts() {
    if (mark_.load() != Mark::none) mark_.store(Mark::none);
  }
  std::stop_token stop_token() TPE_EXCLUDES(mutex_);

  // What only a task's future knows of it, and its pool wants to count.
  struct Counts {
    Atomic<std::uint64_t> failed{0};
    Atomic<std::uint64_t> run_by_waiter{0};
  };

  // A worker says which task it is running, and where that is counted.
  void count_in(Counts& counts) noexcept { counts_ = &counts; }
  void set_task(std::uint64_t task) noexcept { task_ = task; }
  void count(std::uint64_t task, Atomic<std::uint64_t> Counts::* counter);

  // Nested runs share the outermost one's, so that an interrupt of any of them ends the wait.
  Parker& parker() noexcept { return root_.parker_; }

 private:
  enum class Mark { none, raised, cleared };  // a cleared interrupt has still stopped the token

  struct RequestStop {
    std::stop_source source;
    void operator()() { source.request_stop(); }
  };

  Run(Run* beneath, Run* outer) noexcept
      : beneath_(beneath),
        outer_(outer),
        root_(beneath == nullptr ? *this : beneath->root_),
        outermost_(outer == nullptr ? *this : outer->outermost_) {}

  [[nodiscard]] bool is_raised() const { return mark_.load() == Mark::raised; }
  [[nodiscard]] TPE_OUT_OF_LINE bool is_outer_interrupted() const;
  TPE_OUT_OF_LINE void drop_stop_token() TPE_EXCLUDES(mutex_);

  Run* const beneath_;  // the thread's run before this one
  Run* const outer_;    // whose interrupt this one sees
  Run& root_;           // the end of the chain of `beneath_`
  Run& outermost_;      // the end of the chain of `outer_`
  Run* thread_stop_ = nullptr;
  std::uint64_t task_ = 0;
  Counts* counts_ = nullptr;
  Atomic<Mark> mark_{Mark::none};
  Atomic<int> interrupted_inner_runs_{0};  // of a root
  Parker parker_;

  std::stop_token token_;  // empty until a callable asks for it
  std::optional<std::stop_callback<RequestStop>> stop_with_outer_;

  Mutex mutex_;
  std::stop_source source_ TPE_GUARDED_BY(mutex_){std::nostopstate};
};

}  // namespace TPE_NAMESPACE::detail
