#pragma once

#include <chrono>
#include <optional>

#include "tpe/detail/queue/lane.h"

namespace TPE_NAMESPACE::detail {

// What a queue knows of the worker that this thread runs. It lives on that thread's stack.
struct Seat {
  Seat(WorkQueue& of_queue, Pool* const& in_task_of) noexcept : queue(of_queue), running_task_of(in_task_of) {
    platform::thread_locals().seat = this;
  }

  ~Seat() {
    platform::thread_locals().seat = nullptr;
    if (lane != nullptr) lane->is_taken.store(false);
  }

  static Seat& own() noexcept { return *platform::thread_locals().seat; }  // only for a worker

  Seat(const Seat&) = delete;
  Seat& operator=(const Seat&) = delete;

  WorkQueue& queue;
  Pool* const& running_task_of;  // null between tasks

  // Only for a stealing queue.
  Lane* lane = nullptr;  // null until one of its tasks submits another
  Lane* last_robbed = nullptr;
  int own_tasks_taken = 0;      // since it last looked for one from outside
  int outside_tasks_taken = 0;  // since it last tried to steal

  // When its last task ended, if the pool keeps times and the worker has done nothing since but take the next.
  std::optional<std::chrono::nanoseconds> task_ended_at;
};

// For a task that has just claimed another to run it itself. Defined in pool/pool_parts.cc.
void drop_own_spent_tasks() noexcept;

}  // namespace TPE_NAMESPACE::detail
