// The private parts of a simulated pool that the tie looks at. Only probe.cc names them, and it is compiled with access
// control off, so that the library needs no line for the tie's sake.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "tpe/detail/pool/pool.h"
#include "tpe/detail/queue/buffered_queue.h"
#include "tpe/detail/queue/stealing_queue.h"

namespace tpe::tie {

// What an atomic or a mutex is to the proofs.
enum class Part {
  other,
  ctl,
  main_lock,
  is_draining,
  queue_size,  // or its count of pushes
  queue_pops,  // which FifoQueue::empty reads first; or anything that StealingQueue::empty reads
  lanes_lock,
  last_lanes_mutex,  // the last that a sweep takes
  has_scout,
  has_sleepers,
  sleepers_lock,
  own_flag,

  // Only under threads_first.
  sizes,
  capacity,
  admitted,
  last_read,
  discharged,
  relieved,
};

// Those of Admissions.
struct Counters {
  std::uint64_t admitted;
  std::uint64_t last_read;
  std::uint64_t discharged;
  std::uint64_t relieved;
};

// Its members that read the pool are for a Tap, whose accesses are not scheduled.
class Probe {
 public:
  explicit Probe(const detail::Pool& pool);

  // `own` is the worker that the current thread runs, or null. These two are safe after the pool has gone.
  [[nodiscard]] Part part_at(const void* object, const detail::Worker* own) const;
  [[nodiscard]] bool is_queue_buffered() const { return buffered_ != nullptr; }

  // Call it after each write, by which a stealing queue may have gained a lane.
  void follow_write_to(const void* object);

  [[nodiscard]] detail::Ctl ctl() const { return pool_->ctl(); }
  [[nodiscard]] int queue_size() const;
  [[nodiscard]] bool is_queue_being_swept() const;  // its size then falls lane by lane, ahead of the events
  [[nodiscard]] bool has_scout() const;
  [[nodiscard]] bool has_sleepers() const;
  [[nodiscard]] const detail::Run* newest_sleeper() const;
  [[nodiscard]] bool has_first_task(detail::WorkerId worker) const;
  static bool is_flag_down(const detail::Worker& worker);

  [[nodiscard]] int maximum() const { return pool_->sizes().maximum; }
  [[nodiscard]] int capacity() const { return pool_->queue_capacity(); }
  [[nodiscard]] Counters counters() const;  // only under threads_first

 private:
  void add_newest_lane();

  const detail::Pool* pool_;
  const detail::BufferedQueue* buffered_;
  const detail::StealingQueue* stealing_;
  std::vector<std::pair<const void*, Part>> parts_;
};

}  // namespace tpe::tie
