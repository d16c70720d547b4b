#pragma once

#include <cstddef>

#include "tpe/detail/platform/platform.h"

namespace tpe::detail {

class Pool;

// Marks this thread as being inside user code that a pool called. If that code calls back, the pool can tell that
// waiting would be waiting for itself.
class Callout {
 public:
  enum class Kind {
    hook,           // a hook, on_error or the thread factory
    orphan_report,  // on_error, being told of orphans
    disposal,       // the destructors of tasks taken from the queue
  };

  Callout(const Pool& pool, Kind kind) noexcept : pool_(&pool), kind_(kind), outer_(platform::thread_locals().callout) {
    platform::thread_locals().callout = this;
  }
  ~Callout() { platform::thread_locals().callout = outer_; }
  Callout(const Callout&) = delete;
  Callout& operator=(const Callout&) = delete;

  // The innermost match on this thread, or null.
  static Callout* find(const Pool& pool, Kind kind) noexcept {
    return first_from(platform::thread_locals().callout, pool, kind);
  }
  [[nodiscard]] Callout* next_match() const noexcept { return first_from(outer_, *pool_, kind_); }

  std::size_t unreleased_tasks = 0;  // of a disposal: those that await_idle still counts

 private:
  static Callout* first_from(Callout* callout, const Pool& pool, Kind kind) noexcept {
    while (callout != nullptr && (callout->pool_ != &pool || callout->kind_ != kind)) callout = callout->outer_;
    return callout;
  }

  const Pool* const pool_;
  const Kind kind_;
  Callout* const outer_;
};

}  // namespace tpe::detail
