#pragma once

#include <cstddef>

#include "tpe/detail/platform/platform.h"

namespace TPE_NAMESPACE::detail {

class Pool;

// Marks this thread as being inside user code, other than a task, that a pool called. If that code calls back, the pool
// can tell that waiting would be waiting for itself.
class UserCode {
 public:
  enum class Kind {
    hook,         // any hook but those around a task, or the thread factory
    destructors,  // of tasks taken from the queue
  };

  UserCode(const Pool& pool, Kind kind) noexcept : UserCode(&pool, kind) {}
  UserCode(const Pool* pool, Kind kind) noexcept
      : pool_(pool), kind_(kind), outer_(platform::thread_locals().user_code) {
    platform::thread_locals().user_code = this;
  }
  ~UserCode() { platform::thread_locals().user_code = outer_; }
  UserCode(const UserCode&) = delete;
  UserCode& operator=(const UserCode&) = delete;

  // The innermost match on this thread, or null.
  static UserCode* find(const Pool& pool, Kind kind) noexcept {
    return first_from(platform::thread_locals().user_code, pool, kind);
  }
  [[nodiscard]] UserCode* next_match() const noexcept { return first_from(outer_, *pool_, kind_); }

  std::size_t tasks_still_counted = 0;  // for destructors: those that await_idle still waits for

 private:
  static UserCode* first_from(UserCode* code, const Pool& pool, Kind kind) noexcept {
    while (code != nullptr && (code->pool_ != &pool || code->kind_ != kind)) code = code->outer_;
    return code;
  }

  const Pool* const pool_;
  const Kind kind_;
  UserCode* const outer_;
  [[maybe_unused]] const platform::Uncancellable uncancellable_{};  // the pool is in the middle of a step
};

}  // namespace TPE_NAMESPACE::detail
