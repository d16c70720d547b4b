// How a wait can end without its result. RejectedExecution is in rejection.h.
#pragma once

#include <stdexcept>

#include "tpe/detail/platform/namespace.h"

namespace TPE_NAMESPACE {

// The task was cancelled, or destroyed before it ran.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("tpe: the task was cancelled") {}
};

// The task that was waiting has been interrupted.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("tpe: the task was interrupted while it waited") {}
};

// The time for a result has run out, as in invoke_any and Scheduler::within.
class TimedOut : public std::runtime_error {
 public:
  TimedOut() : std::runtime_error("tpe: there was no result within the time-out") {}
};

}  // namespace TPE_NAMESPACE
