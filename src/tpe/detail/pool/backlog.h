#pragma once

#include <memory>

#include "tpe/detail/platform/platform.h"

namespace TPE_NAMESPACE::detail {

// Work that waits outside a pool's queue and must end with the pool. Asio's handlers are the only such work.
class Backlog {
 public:
  virtual ~Backlog() = default;
  virtual void on_shutdown_now() = 0;
  virtual void await_empty(Deadline& deadline) = 0;
  virtual void on_close() = 0;  // after termination; it may wait
  virtual void on_pool_destroyed() = 0;
};

class BacklogSlot {
 public:
  // Returns the backlog that the pool has from now on, which is the first that it was offered.
  std::shared_ptr<Backlog> keep_first(const std::shared_ptr<Backlog>& offered) TPE_EXCLUDES(mutex_) {
    const Lock lock(mutex_);
    if (!backlog_) backlog_ = offered;
    is_filled_.store(true);
    return backlog_;
  }

  [[nodiscard]] std::shared_ptr<Backlog> get() const { return is_filled_.load() ? backlog_ : nullptr; }

  void tell(void (Backlog::*news)()) const {
    if (is_filled_.load()) (*backlog_.*news)();
  }

 private:
  Mutex mutex_;  // for those who would fill it
  Atomic<bool> is_filled_{false};
  std::shared_ptr<Backlog> backlog_;  // constant once filled
};

}  // namespace TPE_NAMESPACE::detail
