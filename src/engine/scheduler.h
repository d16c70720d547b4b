// Knows what each thread is about to do, lists what could happen next, and lets a strategy choose. It runs nothing
// itself: Simulation runs fibers by it, and the porting kit the threads of another process.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "src/engine/strategy.h"

namespace tpe::engine {

// Virtual nanoseconds since the run began.
using Time = std::int64_t;
inline constexpr Time never = std::numeric_limits<Time>::max();

struct Wait {
  const bool* until_set = nullptr;  // null: nothing to wait for
  bool is_park = false;
  bool* timed_out = nullptr;  // a time-out without a clock, which may fire at any step; null: none
  Time deadline = never;      // a time-out by the clock

  // Whatever other threads do.
  [[nodiscard]] bool is_sure(Time now) const { return until_set == nullptr || deadline <= now; }
  [[nodiscard]] bool is_over(Time now) const { return until_set == nullptr || *until_set || deadline <= now; }
};

// What a thread will do when it is next chosen.
struct Operation {
  enum class Use { read, write };

  Fingerprint* object = nullptr;  // its version, which stands for the whole history of its latest write; null: none
  Use use = Use::read;
  Wait wait{};
};

// Its members are called between operations, and their own accesses are not scheduled.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void on_fault(const Option& /*option*/) {}
  virtual void on_rest(bool /*time_outs_pending*/) {}
  virtual void on_livelock() {}
  virtual void on_crash(int /*signal*/) {}  // on the host; the run has halted

  // Of everything that the observer remembers and judges by, except what follows from each thread's own history.
  virtual Fingerprint fingerprint() { return {}; }
};

struct Faults {
  int spawn_failures = 0;
  int spurious_wakes = 0;
  int early_timeouts = 0;  // deadlines that are reached while a thread could still run
};

enum class Until {
  quiet,       // no thread can run; time-outs do not fire
  final_rest,  // no thread can run, and no time-out is left to fire
};

// The current thread is the one that was chosen last.
class Scheduler : public Subject {
 public:
  explicit Scheduler(Observer& observer) : observer_(observer) {
    threads_.reserve(usual_threads);
    options_.reserve(usual_threads);
  }

  // A thread that the current one starts has seen all that its starter has.
  enum class Starter { host, current_thread };
  ThreadIndex add_thread(Starter starter);

  void announce(ThreadIndex thread, const Operation& next) { threads_[thread].next = next; }
  void change_wait(ThreadIndex thread, Wait wait) { threads_[thread].next.wait = wait; }
  void end_current_thread() { current().has_ended = true; }

  // Faults are at most `faults`. A null strategy always takes the first option.
  void begin_phase(Strategy* strategy, Until until, Faults faults);
  void end_phase_at_this_rest() { until_ = Until::quiet; }

  // Returns nothing when the phase is over.
  std::optional<Option> choose_next();

  // Chooses the current thread again, if that is a foregone conclusion.
  bool goes_on_unasked();

  // Adds an operation, or something else that it has learnt, to the current thread's history.
  void commit(const Operation& operation);
  void learn(const Fingerprint& fact) { current().history.add(fact); }

  // Choices within one step of the current thread, which cost no preemption.
  bool decide_whether_start_fails();
  std::size_t decide_among(std::size_t count);

  // After a wait that ended in time. As an early time-out, its deadline may still pass before the thread goes on.
  void maybe_wake_late(Time deadline);

  // From its next operation on, the thread stands back until it is recalled, or until every thread that can run has
  // given way too. That keeps a schedule fair to a thread that another is spinning for. One that is busy may
  // also be chosen out of turn.
  enum class GivenWay { no, spinning, busy };
  void give_way(GivenWay how) { current().given_way = how; }
  void recall(ThreadIndex thread) { threads_[thread].given_way = GivenWay::no; }

  // Time moves to the next deadline when no thread can run, or when this is called.
  void move_time_to_next_deadline();

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] ThreadIndex current_thread() const { return current_; }
  [[nodiscard]] std::size_t thread_count() const { return threads_.size(); }
  [[nodiscard]] const Operation& next_of(ThreadIndex thread) const { return threads_[thread].next; }
  [[nodiscard]] const Fingerprint& history_of(ThreadIndex thread) const { return threads_[thread].history; }
  [[nodiscard]] bool can_start_fail() const { return faults_left_.spawn_failures > 0; }
  [[nodiscard]] bool can_go_on() const {
    return has_begun_ && threads_[current_].can_run(now_) && threads_[current_].given_way == GivenWay::no;
  }
  [[nodiscard]] Observer& observer() const { return observer_; }
  [[nodiscard]] Fingerprint fingerprint() const override;

 protected:
  static constexpr std::size_t usual_threads = 8;

 private:
  struct Thread {
    Operation next{};
    Fingerprint history{};
    bool has_ended = false;
    GivenWay given_way = GivenWay::no;

    [[nodiscard]] bool can_run(Time now) const { return !has_ended && next.wait.is_over(now); }
    [[nodiscard]] bool is_parked(Time now) const { return next.wait.is_park && !can_run(now); }
  };

  Thread& current() { return threads_[current_]; }
  void list_runnable();
  void begin_next_round();
  void list_out_of_turn();
  std::optional<Option> decide_on_wake_at_rest();
  void list_time_outs();
  void list_faults();
  void add_option(Option::Move move, ThreadIndex thread);
  Option decide();
  Option take(const Option& option);
  [[nodiscard]] Time next_deadline() const;

  Observer& observer_;
  std::vector<Thread> threads_;
  ThreadIndex current_ = 0;
  bool has_begun_ = false;          // a thread has been chosen in this phase
  bool current_can_go_on_ = false;  // at the decision that is being made
  Time now_ = 0;

  Strategy* strategy_ = nullptr;
  Until until_ = Until::quiet;
  Faults faults_left_;
  std::vector<Option> options_;
};

inline void Scheduler::commit(const Operation& operation) {
  if (operation.object == nullptr) return;
  learn(*operation.object);
  if (operation.use == Operation::Use::write) *operation.object = current().history;
}

}  // namespace tpe::engine
