#pragma once

#include <memory>
#include <utility>

#include "tpe/detail/platform/platform.h"
#include "tpe/task.h"

namespace TPE_NAMESPACE::detail {

// Work that waits outside a pool's queue and must end with the pool. That is Asio's handlers, and strands' turns.
class Backlog {
 public:
  // The task that stands in the pool for one piece of that work.
  class Ticket {
   public:
    explicit Ticket(std::shared_ptr<Backlog> backlog) noexcept : backlog_(std::move(backlog)) {}
    Ticket(Ticket&&) noexcept = default;

    ~Ticket() {
      if (backlog_) backlog_->on_ticket_lost();
    }

    void operator()() { std::exchange(backlog_, nullptr)->on_ticket_run(); }

   private:
    std::shared_ptr<Backlog> backlog_;
  };

  static bool is_ticket(const Task& task) noexcept { return TaskAccess::closure(task).target<Ticket>() != nullptr; }

  virtual ~Backlog() = default;
  virtual void on_ticket_run() = 0;
  virtual void on_ticket_lost() noexcept = 0;  // refused, dropped or destroyed unrun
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

  // Whoever fills it then asks this, and whoever ends the pool sets this and then tells, so one sees the other.
  [[nodiscard]] bool has_ended() const { return has_ended_.load(); }

  void end_with(void (Backlog::*news)()) {
    has_ended_.store(true);
    tell(news);
  }

  [[nodiscard]] std::shared_ptr<Backlog> get() const { return is_filled_.load() ? backlog_ : nullptr; }

  void tell(void (Backlog::*news)()) const {
    if (is_filled_.load()) (*backlog_.*news)();
  }

 private:
  Mutex mutex_;  // for those who would fill it
  Atomic<bool> is_filled_{false};
  Atomic<bool> has_ended_{false};
  std::shared_ptr<Backlog> backlog_;  // constant once filled
};

}  // namespace TPE_NAMESPACE::detail
