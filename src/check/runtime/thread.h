// What a run knows of each of its threads, and of each thing that they synchronise on.
#pragma once

#include <pthread.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "src/check/runtime/call_tree.h"
#include "src/check/runtime/loop_watch.h"
#include "src/check/runtime/trace.h"
#include "src/check/runtime/vector_clock.h"
#include "src/sim/simulation.h"
#include "tpe/detail/platform/thread_locals.h"

namespace tpe::checking {

struct Thread;

// An atomic, a lock or anything else that is waited on. Its state is kept here and not in the program's memory, so that
// a lock that a failed run leaves locked is free again in the next.
struct Object {
  Address address = 0;
  std::size_t number = 0;  // in footprints
  sim::Fingerprint own_version;
  sim::Fingerprint* version = nullptr;  // shared by the objects in one word, which a wide access reads together

  VectorClock released;             // what a thread that acquires it comes after
  VectorClock released_by_readers;  // of a shared lock
  VectorClock written;              // every write to an atomic, however weak its order

  std::vector<Thread*> holders;
  std::vector<Thread*> waiters;
  bool is_available = true;
  bool is_shareable = true;
  bool has_permit = false;
  std::int64_t count = 0;
  std::int64_t quorum = 0;

  void reset(Address new_address);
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
  int initialisers = 0;  // of statics, that it is inside
  Address frame = 0;     // all of its stack below this is dead

  // The step that it is about to take, or is waiting to.
  Step next;
  Object* next_object = nullptr;
  sim::Simulation::Wait wait;
  std::int64_t waiting_since_step = 0;
  bool is_woken = false;
  Object* mutex_to_retake = nullptr;

  const detail::ThreadLocals* tpe_locals = nullptr;  // once it has called into tpe
  bool is_parked = false;
  int tpe_locks = 0;
  int indivisible_scopes = 0;

  Site latest_throw;
  int clock_reads = 0;  // since time last moved
  sim::Time clock_read_at = 0;
  sim::Time polling_since = sim::never;

  bool is_detached = false;
  bool has_ended = false;
  bool is_exiting = false;  // by pthread_exit
  void* result = nullptr;
  std::array<char, 16> name{};
};

struct Thread : ThreadState {
  void reset(std::uint16_t new_index);

  [[nodiscard]] VectorClock::Moment moment() const { return clock[index]; }
  void tick() { clock.set(index, moment() + 1); }

  void acquire(const VectorClock& released) { clock.join(released); }
  void release(VectorClock& released) {
    released.join(clock);
    tick();
  }

  std::uint16_t index = 0;
  VectorClock clock;
  VectorClock at_release_fence;
  VectorClock for_acquire_fence;
  VectorClock seen_writes;  // what it would come after, had every atomic been strong enough

  std::vector<Cleanup> thread_local_destructors;
  std::vector<pthread_key_t> keys;
  CallStack calls;
};

// Null on a thread that is no part of a run, and while one that is runs the checker's own code.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local Thread* current;

}  // namespace tpe::checking
