// Runs threads as fibers, one at a time, in the order that its scheduler chooses. The same choices always give the same
// run.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "src/engine/fiber.h"
#include "src/engine/scheduler.h"

namespace tpe::engine {

// One simulation exists at a time. Outside its threads, on the host, accesses simply happen.
class Simulation final : public Scheduler {
 public:
  static constexpr std::size_t step_limit = 100'000;

  using Homes = std::function<Fiber::Home(ThreadIndex)>;

  explicit Simulation(Observer& observer, std::size_t most_steps = step_limit, Homes homes = {});
  ~Simulation() override;
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  static Simulation& get() { return *instance_; }

  // ---- For the host ----

  ThreadIndex spawn(std::function<void()> body);

  // One phase, as in Scheduler::begin_phase.
  void run(Strategy* strategy, Until until, Faults faults = {});

  [[nodiscard]] bool has_ended(ThreadIndex thread) const { return fibers_.at(thread)->has_ended; }
  [[nodiscard]] bool is_halted() const { return is_halted_; }

  // ---- For the host and the threads ----

  // Ends the simulation for good. On one of its threads, it does not return.
  void halt();

  // False on the host, and inside `unobserved`.
  [[nodiscard]] bool is_observed() const { return running_ != nullptr && blindfolds_ == 0; }

  // Calls `inspect` without scheduling its accesses.
  template <class Inspect>
  auto unobserved(Inspect inspect) {
    const Blindfold blindfold(*this);
    return inspect();
  }

  // ---- For the threads ----

  // The scheduling point before each shared access: it returns when the thread has been chosen to make it.
  void await_turn(const Operation& operation);

  // The same, and the operation then joins the thread's history.
  void perform(const Operation& operation) {
    await_turn(operation);
    if (is_observed()) commit(operation);
  }

  // For an operation whose use is known only once it has been made.
  void read(const Fingerprint& version) {
    if (is_observed()) learn(version);
  }
  void write(Fingerprint& version) {
    if (is_observed()) commit({&version, Operation::Use::write});
  }

  // One of 0 to count - 1, as the strategy says.
  std::size_t pick(std::size_t count) {
    return unobserved([&] { return decide_among(count); });
  }

  // Moves the next scheduling point to here, so that no other thread runs between this and the next access.
  void begin_operation();

  // An unlock is a scheduling point too, since a thread that blocks on the lock hands the processor on for free. The
  // point is put off until just before the next access, so that what the thread reports after the unlock still comes
  // in one step with what it did under the lock. A lock that is destroyed before then must be forgotten.
  struct LockState {
    bool is_free = true;
    Fingerprint version;
  };
  void release_later(LockState& lock) { running_->locks_to_release.push_back(&lock); }
  void forget(const LockState& lock);

  bool try_start_thread(std::function<void()> body, ThreadIndex& started);
  void join(ThreadIndex thread);

  // A few words that belong to the current thread, or to the host, and start as zeros.
  using LocalStorage = std::array<void*, 12>;
  LocalStorage& local_storage() { return running_ == nullptr ? host_locals_ : running_->locals; }
  std::uint64_t unique_number();

 private:
  struct FiberThread {
    FiberThread(std::function<void()> body, Fiber::Home home) : fiber(std::move(body), home) {}

    Fiber fiber;
    bool is_chosen = true;  // for its next operation already
    bool has_ended = false;
    std::vector<LockState*> locks_to_release{};
    LocalStorage locals{};
    std::uint64_t numbers_used = 0;
  };

  struct Blindfold {
    explicit Blindfold(Simulation& blinded) : simulation(blinded) { ++simulation.blindfolds_; }
    ~Blindfold() { --simulation.blindfolds_; }
    Simulation& simulation;
  };

  void run_threads();
  void let_strategy_choose(const Operation& operation);
  void release_locks();
  FiberThread* choose_fiber();
  bool count_step();

  static inline Simulation* instance_ = nullptr;

  const std::size_t most_steps_;
  const Homes homes_;
  std::vector<std::unique_ptr<FiberThread>> fibers_;
  FiberThread* running_ = nullptr;  // null on the host
  FiberThread* next_ = nullptr;

  Fingerprint spawn_order_;
  std::size_t steps_ = 0;
  int blindfolds_ = 0;
  bool is_halted_ = false;
  LocalStorage host_locals_{};
  std::uint64_t host_numbers_used_ = 0;
};

}  // namespace tpe::engine
