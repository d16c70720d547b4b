#pragma once

#include <cstddef>
#include <cstdint>
#include <ostream>

#include "tpe/detail/platform/namespace.h"

namespace TPE_NAMESPACE {

// In the order a pool passes through them. It never goes back.
enum class RunState { running, shutdown, stop, tidying, terminated };

// Exact whenever the pool is at rest. While it is busy, each figure is true of some moment during the call.
struct Stats {
  RunState run_state = RunState::running;
  int pool_size = 0;
  int active_count = 0;
  int largest_pool_size = 0;
  std::size_t queue_size = 0;
  std::uint64_t task_count = 0;            // completed, running or queued
  std::uint64_t completed_task_count = 0;  // includes those that threw
  std::uint64_t rejected_count = 0;        // calls of the rejection policy
};

std::ostream& operator<<(std::ostream& out, RunState state);
std::ostream& operator<<(std::ostream& out, const Stats& stats);

}  // namespace TPE_NAMESPACE
