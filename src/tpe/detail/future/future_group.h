#pragma once

#include <cstddef>
#include <memory>

#include "tpe/detail/future/future_core.h"

namespace TPE_NAMESPACE {

class ThreadPoolExecutor;

namespace detail {

// Submitted tasks that belong together, handed out in the order they end. It is thread-safe, and none of its tasks
// outlives it: the destructor cancels what is left and waits for what is running.
class FutureGroup {
 public:
  using Member = std::shared_ptr<FutureCore>;

  // What the destructor does with the outcomes of members that were never taken.
  enum class Untaken {
    keep,
    discard,  // as if their futures had been destroyed unread
    ignore,   // not even an exception is reported
  };

  explicit FutureGroup(Untaken untaken);
  ~FutureGroup();
  FutureGroup(const FutureGroup&) = delete;
  FutureGroup& operator=(const FutureGroup&) = delete;

  // If this throws, the future has not joined the group.
  void submit(ThreadPoolExecutor& pool, const Member& future, Priority priority);

  // Null at the deadline, or if no member is left. Throws Interrupted.
  Member take_done(Deadline& deadline);

  // Members not yet taken.
  [[nodiscard]] std::size_t size() const;

  void cancel_all(bool interrupt_if_running);

 private:
  struct Members;
  class Membership;

  const Untaken untaken_;
  const std::shared_ptr<Members> members_;  // shared with the threads that finish them
};

}  // namespace detail
}  // namespace TPE_NAMESPACE
