// Runs a program once, on the simulator, and holds all that the primitives share while it does. One Run serves a whole
// search, so that its tables are allocated once.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "src/check/runtime/footprints.h"
#include "src/check/runtime/heap.h"
#include "src/check/runtime/libraries.h"
#include "src/check/runtime/pools.h"
#include "src/check/runtime/shadow.h"
#include "src/check/runtime/thread.h"
#include "src/check/runtime/thread_homes.h"
#include "src/check/runtime/trace.h"
#include "src/sim/simulation.h"
#include "src/sim/strategies.h"
#include "tpe/check.h"

namespace tpe::checking {

struct Limits {
  sim::Faults faults;
  int steps = check::Options().step_limit;
  bool inside_tpe_locks = false;
};

// Why another thread has ended a run.
enum class Alarm { none, out_of_time, blocked, computing };

// The ways in which a run was searched less than fully, which a pass must state.
struct Caveats {
  bool has_folded_loop = false;
  bool has_ended_turn = false;
  bool has_hurried_time = false;
  bool has_initialised_static = false;

  void operator|=(const Caveats& other) {
    has_folded_loop |= other.has_folded_loop;
    has_ended_turn |= other.has_ended_turn;
    has_hurried_time |= other.has_hurried_time;
    has_initialised_static |= other.has_initialised_static;
  }
};

struct Outcome {
  std::optional<Finding> finding;
  bool was_cut_off = false;
  bool has_diverged = false;  // from the run whose choices it was to repeat
  Caveats caveats;
  sim::Schedule schedule;
  std::size_t decisions = 0;
  int preemptions = 0;
  sim::Fingerprint end_state;
};

class Run final : sim::Observer, sim::Strategy {
 public:
  Run(const check::detail::Program& program, const std::atomic<Alarm>& alarm);
  ~Run() override;
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  static Run& get() { return *instance_; }

  Outcome execute(sim::Strategy& strategy, const Limits& limits);

  // ---- For the threads ----

  [[noreturn]] void fail(Finding finding);

  // Null if the strategy makes it fail.
  Thread* start_thread(Thread& parent, void* (*function)(void*), void* argument);

  // Ends the run if it is out of steps or of time.
  void count_steps(int count);

  // Threads that never block would hold time still for ever.
  void hurry_time_if_overdue();

  Object& object_at(const volatile void* address);
  Object& end_of(const Thread& thread) { return object_at(AddressSpace::stack(thread.index).data()); }

  // Whether it came to be in this run, and so is no static and nothing that the body captured.
  [[nodiscard]] bool owns(Address address) const;

  // The standard library's table of atomic waits is a static, which an abandoned run would leave in disorder. Each run
  // gets a fresh copy. Returns null for an address outside the table.
  void* in_wait_table(const volatile void* address);

  [[nodiscard]] std::span<Thread* const> threads() const { return threads_; }
  [[nodiscard]] sim::Simulation& simulation() { return *simulation_; }
  [[nodiscard]] std::int64_t steps() const { return steps_; }
  [[nodiscard]] const Limits& limits() const { return limits_; }

  // The rest of this run has been seen before. It goes on only so that the program can free what it holds.
  [[nodiscard]] bool is_redundant() const { return is_redundant_; }

  Caveats& caveats() { return outcome_.caveats; }

  ThreadHomes homes;
  Libraries libraries;
  CallTree calls;
  Heap heap;
  Shadow shadow;
  Pools pools;
  Footprints footprints;
  std::vector<Step> trace;

 private:
  std::size_t choose(std::span<const sim::Option> options, const sim::Subject& subject) override;
  [[nodiscard]] bool is_finished() const override { return is_redundant_; }
  void on_fault(const sim::Option& option) override;
  void on_rest(bool time_outs_pending) override;
  void on_livelock() override;
  void on_crash(int signal) override;

  void reset();
  Thread& next_thread();
  void live(Thread& thread, void* (*function)(void*), void* argument);
  void note_aside(const Action& action, sim::ThreadIndex thread);

  static inline Run* instance_ = nullptr;

  const check::detail::Program& program_;
  const std::atomic<Alarm>& alarm_;
  std::optional<sim::Simulation> simulation_;
  sim::Strategy* strategy_ = nullptr;
  Limits limits_;
  Outcome outcome_;

  std::deque<Thread> thread_storage_;
  std::vector<Thread*> threads_;
  IndexMap object_numbers_;
  std::deque<Object> objects_;
  alignas(128) std::array<std::byte, 2048> wait_table_{};

  std::int64_t steps_ = 0;
  sim::Time latest_time_ = 0;
  std::int64_t time_moved_at_step_ = 0;
  bool has_hurried_time_out_ = false;
  bool is_redundant_ = false;
};

}  // namespace tpe::checking
