#pragma once

#include <exception>
#include <functional>
#include <ostream>
#include <stdexcept>
#include <utility>

#include "tpe/duration.h"
#include "tpe/stats.h"
#include "tpe/task.h"

namespace TPE_NAMESPACE {

enum class RejectReason { saturated, shut_down, no_thread };

std::ostream& operator<<(std::ostream& out, RejectReason reason);

namespace detail {

class Pool;
class Rejector;
class ScopeCore;

struct Refusal {
  RejectReason reason;
  std::exception_ptr cause;
};

}  // namespace detail

// What a policy may know and do. Valid during the policy's call, even if the pool is destroyed meanwhile.
class Rejection {
 public:
  Rejection(const Rejection&) = delete;
  Rejection& operator=(const Rejection&) = delete;

  // Of the latest attempt that was refused.
  [[nodiscard]] RejectReason reason() const noexcept { return refusal_.reason; }

  // The thread factory's exception, if there was one.
  [[nodiscard]] std::exception_ptr cause() const noexcept { return refusal_.cause; }

  [[nodiscard]] Stats stats() const;

  // Tries again without calling the policy, for up to `wait` while the pool is saturated. Moves from the task only on
  // success. The wait throws Interrupted.
  bool try_execute(Task&& task, Duration wait = Duration());

  // Takes out the queued task that would run next. Empty if there is none.
  Task take_next();

 private:
  friend class detail::Rejector;
  Rejection(detail::Pool& pool, detail::Refusal refusal) : pool_(pool), refusal_(std::move(refusal)) {}

  detail::Pool& pool_;
  detail::Refusal refusal_;
};

// Its message gives the reason and the pool's figures.
class RejectedExecution : public std::runtime_error {
 public:
  explicit RejectedExecution(const Rejection& rejection);
  [[nodiscard]] RejectReason reason() const noexcept { return reason_; }

 private:
  friend class detail::Rejector;
  friend class detail::ScopeCore;
  RejectedExecution(RejectReason reason, const char* message);

  RejectReason reason_;
};

// Runs on the thread that called execute, with no lock held, and so perhaps on several threads at once.
using RejectionPolicy = std::function<void(Task, Rejection&)>;

// Throws RejectedExecution.
RejectionPolicy abort_policy();

// Runs the task on the caller. After shutdown, drops it.
RejectionPolicy caller_runs_policy();

// Drops the task.
RejectionPolicy discard_policy();

// Drops the queued task that would run next and tries again. Drops the new task after shutdown, or if there is no
// other to drop. Throws if no thread could be started.
RejectionPolicy discard_oldest_policy();

// Waits for room. Throws at the time-out, at shutdown, or if no thread could be started.
RejectionPolicy block_policy(Duration timeout = forever);

}  // namespace TPE_NAMESPACE
