// What a run knows of each of its threads, and of each thing that they synchronise on.
#pragma once

#include <poll.h>
#include <pthread.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "src/check/call_tree.h"
#include "src/check/loop_watch.h"
#include "src/check/trace.h"
#include "src/check/vector_clock.h"
#include "src/engine/simulation.h"
#include "tpe/detail/platform/thread_locals.h"

namespace tpe::checking {

struct Thread;

// An atomic, a lock or anything else that is waited on. Its state is kept here and not in the program's memory, so that
// a lock that a failed run leaves locked is free again in the next.
struct Object {
  Address address = 0;
  std::size_t number = 0;  // in footprints
  engine::Fingerprint own_version;
  engine::Fingerprint* version = nullptr;  // shared by the objects in one word, which a wide access reads together

  VectorClock released;             // what a thread that acquires it comes after
  VectorClock released_by_readers;  // of a shared lock
  VectorClock written;              // every write to an atomic, however weak its order

  std::vector<Thread*> holders;
  std::vector<Thread*> waiters;
  bool is_available = true;
  bool is_shareable = true;
  bool admits_readers = true;  // it is shareable, and no writer that it prefers is waiting
  bool has_permit = false;
  bool is_used_weakly = false;
  bool is_written = false;
  enum class Health { sound, owner_died, inconsistent, lost } health = Health::sound;  // of a robust mutex
  std::int64_t count = 0;
  std::int64_t quorum = 0;

  // For a mutex, or a thread's end: the latest stretches in which it was taken and became available.
  std::optional<std::size_t> taken_in;
  std::optional<std::size_t> freed_in;

  void reset(Address new_address);
  void clear_state();
};

struct Cleanup {
  void (*function)(void*);
  void* argument;
};

// The part of a Thread that starts afresh in each run.
struct ThreadState {
  LoopWatch loop;
  bool is_spinning = false;
  int accesses_since_step = 0;
  std::size_t started_in = 0;  // a stretch
  int initialisers = 0;        // of statics, that it is inside
  Address frame = 0;           // all of its stack below this is dead

  // The lowest of its locals, and of its thread-locals, that another thread may have used.
  Address lowest_shared_local = ~Address{0};
  Address lowest_shared_thread_local = ~Address{0};

  // The step that it is about to take, or is waiting to.
  Step next;
  Object* next_object = nullptr;
  std::int64_t waiting_since_step = 0;
  bool is_woken = false;
  bool is_futex_private = false;  // in its latest call
  Object* mutex_to_retake = nullptr;

  const detail::ThreadLocals* tpe_locals = nullptr;  // once it has called into tpe
  bool is_parked = false;
  int tpe_locks = 0;
  int indivisible_scopes = 0;

  // How deep it is in regions whose races the program's annotations excuse.
  int ignored_regions = 0;
  int lock_regions = 0;

  // In a whole program. Signal n is bit n - 1.
  std::uint64_t blocked_signals = 0;
  std::uint64_t pending_signals = 0;
  int handlers_for_process = 0;  // of signals that any thread might have taken, that it is inside
  std::uint64_t random_words = 0;

  Site latest_throw;
  engine::Time processor_time = 0;
  int clock_reads = 0;  // since time last moved
  engine::Time clock_read_at = 0;
  engine::Time polling_since = engine::never;

  bool is_detached = false;
  bool is_joined = false;
  bool has_ended = false;
  engine::Time ended_at = 0;
  int seemed_running = 0;   // how often, to a thread that tried to join it after that
  bool is_exiting = false;  // by pthread_exit
  void* result = nullptr;
  std::array<char, 16> name{};
};

struct Thread : ThreadState {
  void reset(std::uint16_t new_index);

  // Or a local that the next run fails to set would hold the right answer.
  void wipe_locals() const;

  [[nodiscard]] VectorClock::Moment moment() const { return clock[index]; }
  void tick() { clock.set(index, moment() + 1); }

  void acquire(const VectorClock& released) { clock.join(released); }
  void release(VectorClock& released) {
    released.join(clock);
    tick();
  }

  std::uint16_t index = 0;
  Address lowest_local = ~Address{0};  // in any run
  VectorClock clock;
  VectorClock at_release_fence;
  VectorClock for_acquire_fence;
  VectorClock seen_writes;  // what it would come after, had every atomic been strong enough

  std::vector<Cleanup> thread_local_destructors;
  std::vector<pthread_key_t> keys;
  std::vector<void*> cleanup_jumps;  // of C's pthread_cleanup_push
  std::vector<Object*> robust_mutexes;
  std::vector<pollfd> awaited_descriptors;
  CallStack calls;
};

// Null on a thread that is no part of a run, and while one that is runs the checker's own code.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local Thread* current;

// The thread for which the checker is calling the C library, if what that allocates is to end with the run.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local Thread* served;

}  // namespace tpe::checking
