// Runs threads one at a time, and lets a strategy choose who makes each shared access, when time-outs fire, when a wait
// wakes for no reason and when a thread cannot be started. The same choices always give the same run.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "src/sim/fiber.h"
#include "src/sim/fingerprint.h"

namespace tpe::sim {

using ThreadIndex = std::size_t;

// Virtual nanoseconds since the simulation began.
using Time = std::int64_t;
inline constexpr Time never = std::numeric_limits<Time>::max();

struct Option {
  enum class Move { run, time_out, wake_spuriously, start_thread, fail_to_start, pick };
  Move move = Move::run;
  ThreadIndex thread = 0;
  bool preempts = false;  // it takes the processor from a thread that could go on
};

// Whatever is being scheduled.
class Subject {
 public:
  virtual ~Subject() = default;

  // Equal for runs whose threads have each seen the same things, and that therefore have the same futures.
  [[nodiscard]] virtual Fingerprint fingerprint() const = 0;
};

class Strategy {
 public:
  virtual ~Strategy() = default;

  // There are at least two options. The first never preempts, and is no fault if that can be helped.
  virtual std::size_t choose(std::span<const Option> options, const Subject& subject) = 0;

  // Whether it will take the first option for the rest of this run, and so need not be asked.
  [[nodiscard]] virtual bool is_finished() const { return false; }
};

// Its members are called between accesses, and their own accesses are not scheduled.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void on_fault(const Option& /*option*/) {}
  virtual void on_rest(bool /*time_outs_pending*/) {}
  virtual void on_livelock() {}
  virtual void on_crash(int /*signal*/) {}  // on the host; the simulation has halted

  // Of everything that the observer remembers and judges by, except what follows from each thread's own history.
  virtual Fingerprint fingerprint() { return {}; }
};

struct Faults {
  int spawn_failures = 0;
  int spurious_wakes = 0;
  int early_timeouts = 0;  // deadlines that are reached while a thread could still run
};

// One simulation exists at a time. Outside its threads, accesses simply happen.
class Simulation final : public Subject {
 public:
  enum class Until {
    quiet,       // no thread can run; time-outs do not fire
    final_rest,  // no thread can run, and no time-out is left to fire
  };

  static constexpr std::size_t step_limit = 100'000;

  using Homes = std::function<Fiber::Home(ThreadIndex)>;

  explicit Simulation(Observer& observer, std::size_t most_steps = step_limit, Homes homes = {});
  ~Simulation() override;
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  static Simulation& get() { return *instance_; }

  // ---- For the host ----

  ThreadIndex spawn(std::function<void()> body);

  // Faults are at most `faults`. A null strategy always takes the first option.
  void run(Strategy* strategy, Until until, Faults faults = {});

  [[nodiscard]] std::size_t thread_count() const { return threads_.size(); }
  [[nodiscard]] bool has_ended(ThreadIndex thread) const { return threads_.at(thread)->fiber.has_ended(); }
  [[nodiscard]] bool is_halted() const { return is_halted_; }
  [[nodiscard]] Fingerprint fingerprint() const override;

  // ---- For the host and the threads ----

  // Ends the simulation for good. On one of its threads, it does not return.
  void halt();

  [[nodiscard]] ThreadIndex current_thread() const { return latest_; }
  [[nodiscard]] Observer& observer() const { return observer_; }

  // Time moves to the next deadline when no thread can run, or when this is called.
  void move_time_to_next_deadline();
  [[nodiscard]] Time now() const { return now_; }

  // False on the host, and inside `unobserved`.
  [[nodiscard]] bool is_observed() const { return running_ != nullptr && blindfolds_ == 0; }

  // Calls `inspect` without scheduling its accesses.
  template <class Inspect>
  auto unobserved(Inspect inspect) {
    const Blindfold blindfold(*this);
    return inspect();
  }

  // ---- For the simulated platform ----

  struct Wait {
    const bool* until_set = nullptr;  // null: nothing to wait for
    bool is_park = false;
    bool* timed_out = nullptr;  // a time-out without a clock, which may fire at any step; null: none
    Time deadline = never;      // a time-out by the clock

    [[nodiscard]] bool is_over(Time now) const { return until_set == nullptr || *until_set || deadline <= now; }
  };

  // The scheduling point before each shared access. After it, the access names its object by one of the next two. An
  // object's version stands for the whole history of its latest write.
  void before_access(Wait wait);
  void read(const Fingerprint& version);
  void write(Fingerprint& version);

  // The thread's next access is no scheduling point, unless it has to wait.
  void keep_processor() { running_->is_scheduled = true; }

  // From its next access on, the thread stands back until it is recalled, or until every thread that can run has given
  // way too. That keeps a schedule fair to a thread that another is spinning for.
  void give_way();
  void recall(ThreadIndex thread) { threads_[thread]->has_given_way = false; }

  // Gives a thread that is waiting something else to wait for.
  void change_wait(ThreadIndex thread, Wait wait) { threads_[thread]->wait = wait; }

  // One of 0 to count - 1, as the strategy says. It costs no preemption.
  std::size_t pick(std::size_t count);

  // Moves the next scheduling point to here, so that no other thread runs between this and the next access.
  void begin_operation();

  // An unlock is a scheduling point too, since a thread that blocks on the lock hands the processor on for free. The
  // point is put off until just before the next access, so that what the thread reports after the unlock still comes
  // in one step with what it did under the lock. A lock that is destroyed before then must be forgotten.
  struct LockState {
    bool is_free = true;
    Fingerprint version;
  };
  void release_later(LockState& lock);
  void forget(const LockState& lock);

  bool try_start_thread(std::function<void()> body, ThreadIndex& started);
  void join(ThreadIndex thread);

  // A few words that belong to the current thread, or to the host, and start as zeros.
  using LocalStorage = std::array<void*, 5>;
  LocalStorage& local_storage() { return running_ == nullptr ? host_locals_ : running_->locals; }
  std::uint64_t unique_number();

 private:
  struct Thread {
    Thread(std::function<void()> body, Fiber::Home home) : fiber(std::move(body), home) {}

    Fiber fiber;
    Wait wait{};
    bool is_scheduled = true;  // it has been chosen for its next access already
    bool has_ended = false;
    bool has_given_way = false;
    Fingerprint history{};
    std::vector<LockState*> locks_to_release{};
    LocalStorage locals{};
    std::uint64_t numbers_used = 0;

    [[nodiscard]] bool can_run(Time now) const { return !has_ended && wait.is_over(now); }
  };

  struct Blindfold {
    explicit Blindfold(Simulation& blinded) : simulation(blinded) { ++simulation.blindfolds_; }
    ~Blindfold() { --simulation.blindfolds_; }
    Simulation& simulation;
  };

  void run_threads();
  void let_strategy_choose(Wait wait);
  void release_locks();
  bool goes_on_unasked(Thread& thread);
  Thread* choose_next();
  void list_runnable();
  void begin_next_round();
  void list_time_outs();
  void list_early_timeouts();
  [[nodiscard]] Time next_deadline() const;
  void list_spurious_wakes();
  void add_option(Option::Move move, ThreadIndex thread);
  Option decide();

  static inline Simulation* instance_ = nullptr;

  Observer& observer_;
  const std::size_t most_steps_;
  const Homes homes_;
  std::vector<std::unique_ptr<Thread>> threads_;
  Thread* running_ = nullptr;  // null on the host
  Thread* next_ = nullptr;
  ThreadIndex latest_ = 0;
  bool latest_can_go_on_ = false;

  Strategy* strategy_ = nullptr;
  Until until_ = Until::quiet;
  Faults faults_left_;
  std::vector<Option> options_;

  Fingerprint spawn_order_;
  Time now_ = 0;
  std::size_t steps_ = 0;
  int blindfolds_ = 0;
  bool is_halted_ = false;
  LocalStorage host_locals_{};
  std::uint64_t host_numbers_used_ = 0;
};

}  // namespace tpe::sim
