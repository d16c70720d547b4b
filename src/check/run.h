// Runs a program once, on the simulator, and holds all that the primitives share while it does. One Run serves a whole
// search, so that its tables are allocated once.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "src/check/descriptor_lives.h"
#include "src/check/descriptors.h"
#include "src/check/excuses.h"
#include "src/check/footprints.h"
#include "src/check/heap.h"
#include "src/check/libraries.h"
#include "src/check/own_atomics.h"
#include "src/check/pools.h"
#include "src/check/reprise.h"
#include "src/check/shadow.h"
#include "src/check/thread.h"
#include "src/check/thread_homes.h"
#include "src/check/trace.h"
#include "src/check/weak_memory.h"
#include "src/engine/simulation.h"
#include "src/engine/strategies.h"
#include "tpe/check.h"

namespace tpe::checking {

struct Limits {
  engine::Faults faults;
  int steps = check::Options().step_limit;
  bool inside_tpe_locks = false;
  int stale_reads = 0;
  int spurious_failures = 0;
};

// Why another thread has ended a run.
enum class Alarm { none, out_of_time, blocked, computing };

// The ways in which a run was searched less than fully, which a pass must state.
struct Caveats {
  bool has_folded_loop = false;
  bool has_ended_turn = false;
  bool has_hurried_time = false;
  bool has_initialised_static = false;
  bool has_trusted_annotation = false;
  bool has_weak_order = false;  // in the program's own code
  bool has_forgotten_stores = false;
  bool has_signalled_process = false;

  void operator|=(const Caveats& other) {
    has_folded_loop |= other.has_folded_loop;
    has_ended_turn |= other.has_ended_turn;
    has_hurried_time |= other.has_hurried_time;
    has_initialised_static |= other.has_initialised_static;
    has_trusted_annotation |= other.has_trusted_annotation;
    has_weak_order |= other.has_weak_order;
    has_forgotten_stores |= other.has_forgotten_stores;
    has_signalled_process |= other.has_signalled_process;
  }
};

struct Outcome {
  std::optional<Finding> finding;
  bool was_cut_off = false;
  bool has_diverged = false;      // from the run whose choices it was to repeat
  bool was_checked = true;        // false if its reprise turned out to be none
  bool has_left_threads = false;  // when the process exited
  Caveats caveats;
  engine::Schedule schedule;
  std::size_t decisions = 0;
  int preemptions = 0;
  int stale_reads = 0;
  int spurious_failures = 0;
  engine::Fingerprint end_state;
};

// A lock, or any address, of which the program's annotations say what it orders.
struct Annotated {
  VectorClock released;
  VectorClock released_by_readers;
  const Thread* writer = nullptr;
  int depth = 0;
  int readers = 0;
};

class Run final : engine::Observer, engine::Strategy {
 public:
  Run(const check::detail::Program& program, std::vector<Suppression> suppressions, const std::atomic<Alarm>& alarm);
  ~Run() override;
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  static Run& get() { return *instance_; }

  Outcome execute(engine::Strategy& strategy, const Limits& limits);

  // ---- For the threads ----

  [[noreturn]] void fail(Finding finding);

  // A whole program's run ends so, whatever its other threads are doing.
  [[noreturn]] void exit();

  // Null if the strategy makes it fail.
  Thread* start_thread(Thread& parent, void* (*function)(void*), void* argument);

  // Ends the run if it is out of steps or of time.
  void count_steps(int count);

  // A step that is no mere repetition shows that the program is still getting somewhere.
  void note_news() { latest_news_at_step_ = steps_; }
  [[nodiscard]] bool has_only_repeated_lately() const { return latest_news_at_step_ < steps_ / 2; }

  // Threads that never block would hold time still for ever.
  void hurry_time_if_overdue();

  Object& object_at(const volatile void* address);
  Object& end_of(const Thread& thread) { return object_at(AddressSpace::stack(thread.index).data()); }

  // What every system call works on. Any two of them may conflict.
  Object& kernel() { return object_at(AddressSpace::stack(0).data() + sizeof(Address)); }

  // Whether the program wrote that atomic operation itself.
  bool is_own_atomic(Site site);

  // Each takes one from its limit, unless it returns 0 or false.
  [[nodiscard]] bool allows_stale_read() const { return outcome_.stale_reads < limits_.stale_reads && !is_redundant_; }
  std::size_t pick_stale_store(std::size_t older_stores);
  bool fails_spuriously(const Thread& thread);

  // Counts this run, once, for a label of reach().
  void reach(std::string_view label);
  [[nodiscard]] const decltype(check::Report::labels)& labels() const { return labels_; }

  // Whether it came to be in this run, and so is no static and nothing that the body captured.
  [[nodiscard]] bool owns(Address address) const;

  // The standard library's table of atomic waits is a static, which an abandoned run would leave in disorder. Each run
  // gets a fresh copy. Returns null for an address outside the table.
  void* in_wait_table(const volatile void* address);

  [[nodiscard]] std::span<Thread* const> threads() const { return threads_; }
  [[nodiscard]] engine::Simulation& simulation() { return *simulation_; }
  [[nodiscard]] const engine::Wait& wait_of(const Thread& thread) { return simulation_->next_of(thread.index).wait; }
  [[nodiscard]] std::int64_t steps() const { return steps_; }
  [[nodiscard]] const Limits& limits() const { return limits_; }

  // The rest of this run has been seen before. It goes on only so that the program can free what it holds.
  [[nodiscard]] bool is_redundant() const { return is_redundant_; }

  [[nodiscard]] bool checks_accesses() const { return !is_redundant_ && !reprise.is_going_on(); }

  // Before a deed that could be seen outside the run, and that a second process therefore must not do in its place.
  void note_outside_effect();
  [[nodiscard]] bool has_had_outside_effect() const { return has_had_outside_effect_; }
  void end_process_at_outside_effect() { ends_at_outside_effect_ = true; }

  Caveats& caveats() { return outcome_.caveats; }

  ThreadHomes homes;
  Libraries libraries = Libraries::loaded_now();
  CallTree calls;
  Heap heap;
  Shadow shadow;
  Reprise reprise{shadow};
  Excuses excuses;
  Descriptors descriptors;
  DescriptorLives descriptor_lives;
  std::map<Address, Annotated> annotated;
  Pools pools;
  Footprints footprints;
  WeakMemory memory;
  std::vector<Step> trace;

 private:
  std::size_t choose(std::span<const engine::Option> options, const engine::Subject& subject) override;
  [[nodiscard]] bool is_finished() const override { return is_redundant_; }
  void on_fault(const engine::Option& option) override;
  void on_rest(bool time_outs_pending) override;
  void on_livelock() override;
  void on_crash(int signal) override;

  void reset();
  void clear_up();
  void require_instrumentation();
  Thread& next_thread();
  void live(Thread& thread, void* (*function)(void*), void* argument);
  void go_out_of_turn(engine::ThreadIndex thread);
  void note_aside(const Action& action, engine::ThreadIndex thread);

  static inline Run* instance_ = nullptr;

  const check::detail::Program& program_;
  const std::atomic<Alarm>& alarm_;
  std::optional<engine::Simulation> simulation_;
  engine::Strategy* strategy_ = nullptr;
  Limits limits_;
  Outcome outcome_;

  std::deque<Thread> thread_storage_;
  std::vector<Thread*> threads_;
  OwnAtomics own_atomics_;
  IndexMap object_numbers_;
  std::deque<Object> objects_;
  alignas(128) std::array<std::byte, 2048> wait_table_{};

  decltype(check::Report::labels) labels_;
  std::vector<const std::uint64_t*> labels_of_this_run_;

  std::int64_t steps_ = 0;
  engine::Time latest_time_ = 0;
  std::int64_t time_moved_at_step_ = 0;
  std::int64_t latest_news_at_step_ = 0;
  bool has_hurried_time_out_ = false;
  bool is_redundant_ = false;
  bool has_had_outside_effect_ = false;  // in any run
  bool ends_at_outside_effect_ = false;
};

}  // namespace tpe::checking
