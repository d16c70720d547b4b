#include "tpe/detail/compose/handlers.h"

#include <exception>
#include <optional>

#include "tpe/detail/pool/entry.h"
#include "tpe/detail/pool/pool.h"
#include "tpe/detail/task/errors.h"
#include "tpe/detail/task/finally.h"

namespace TPE_NAMESPACE::detail {

// The task that takes a handler through the pool. If it is destroyed unrun, the handler comes back.
class Handlers::Carrier {
 public:
  Carrier(std::shared_ptr<Handlers> handlers, List& handler) noexcept : handlers_(std::move(handlers)) {
    handler_.splice(handler_.end(), handler);
  }
  Carrier(Carrier&&) noexcept = default;

  ~Carrier() {
    if (!handler_.empty()) handlers_->take_back(handler_);
  }

  void operator()() {
    handlers_->run(std::move(handler_));
    if (!handlers_->pool_.is_shut_down_or_gone()) return;
    for (List next; !(next = handlers_->take_from_backlog()).empty();) handlers_->run(std::move(next));
  }

 private:
  std::shared_ptr<Handlers> handlers_;
  List handler_;
};

std::shared_ptr<Handlers> Handlers::of(const PoolRef& pool, std::shared_ptr<Handlers> (*make)(const PoolRef&)) {
  const std::shared_ptr<Pool> alive = pool.lock();
  std::shared_ptr<Backlog> backlog = alive->backlog.get();
  if (!backlog) {
    backlog = alive->backlog.keep_first(make(pool));
    if (alive->ctl().has_reached(RunState::stop)) backlog->on_shutdown_now();
  }
  return std::static_pointer_cast<Handlers>(backlog);
}

// ---- Posting ----

void Handlers::post(Task handler) {
  if (!origin_.is_this_process()) return;
  const std::shared_ptr<Pool> pool = pool_.lock();
  if (!pool) return;
  decorate(*pool, handler);
  List node;
  node.push_back(std::move(handler));
  if (keep_if_backlogged(node)) return;
  Task carrier(Carrier(shared_from_this(), node));
  try {
    try_to_execute(*pool, carrier);
  } catch (...) {  // as good as a refusal
    pool_.report_error(TaskId(), current_error());
  }
}

// So that a new handler does not overtake the backlog. Once stopped, it is left for the caller to destroy.
bool Handlers::keep_if_backlogged(List& handler) {
  const Lock lock(mutex_);
  if (is_feeding_ && !is_stopped_) backlog_.splice(backlog_.end(), handler);
  return is_feeding_ || is_stopped_;
}

// With no thread to be had, running it on the caller is better than leaving a strand stuck for good.
void Handlers::take_back(List& handler) noexcept {
  {
    const Lock lock(mutex_);
    if (is_stopped_) return;
    backlog_.splice(backlog_.begin(), handler);
    if (std::exchange(is_feeding_, true) || start_spare_thread()) return;
  }
  run_backlog_here();
}

// ---- Feeding ----

// An earlier spare thread has finished its work, and is let go.
bool Handlers::start_spare_thread() noexcept try {
  spare_thread_ = platform::Thread::start([self = shared_from_this()] { self->feed_pool(); }, "tpe-asio", 0);
  return true;
} catch (const std::exception&) {
  return false;
}

void Handlers::feed_pool() {
  for (List handler; !(handler = next_to_feed()).empty();) {
    if (!hand_to_pool(handler)) run(take_from_backlog());
  }
}

// Returns false if the pool has terminated or has no thread. The handler is then back at the head of the backlog.
bool Handlers::hand_to_pool(List& handler) noexcept try {
  Task carrier(Carrier(shared_from_this(), handler));
  const std::shared_ptr<Pool> pool = pool_.lock();
  if (!pool) return false;
  const std::optional<Refusal> refusal = pool->waiters().admit_within(carrier, forever);
  if (!refusal) return true;
  carrier = Task();
  if (refusal->reason == RejectReason::shut_down) pool->waiters().await_termination(forever);
  return false;
} catch (...) {
  pool_.report_error(TaskId(), std::current_exception());
  return false;
}

void Handlers::run_backlog_here() {
  for (List handler; !(handler = next_to_feed()).empty();) run(std::move(handler));
}

// If there is none, the caller is no longer the feeder.
Handlers::List Handlers::next_to_feed() {
  {
    const Lock lock(mutex_);
    is_feeding_ = !backlog_.empty();
    feeder_ = is_feeding_ ? &platform::thread_locals() : nullptr;
    if (is_feeding_) {
      List handler;
      handler.splice(handler.end(), backlog_, backlog_.begin());
      return handler;
    }
  }
  feeding_ended_.notify();
  return {};
}

Handlers::List Handlers::take_from_backlog() {
  List handler;
  const Lock lock(mutex_);
  if (!backlog_.empty()) handler.splice(handler.end(), backlog_, backlog_.begin());
  return handler;
}

// ---- Running ----

void Handlers::run(List handler) {
  {
    const Lock lock(mutex_);
    if (is_stopped_ || handler.empty()) return;
    ++running_;
  }
  const Finally in_any_case([this] { end_run(); });
  try {
    handler.front()();
  } catch (...) {
    pool_.report_error(handler.front().id(), current_error());
  }
}

void Handlers::end_run() {
  {
    const Lock lock(mutex_);
    if (--running_ > 0 || !std::exchange(owes_shutdown_of_services_, false)) return;
  }
  shut_down_services();
}

// ---- Ending ----

void Handlers::on_shutdown_now() {
  List abandoned;  // destroyed once the lock is released
  const Lock lock(mutex_);
  is_stopped_ = true;
  abandoned.swap(backlog_);
}

void Handlers::await_empty(Deadline& deadline) {
  const auto is_empty = [this] {
    const Lock lock(mutex_);
    return !is_fed_by_another_thread();
  };
  feeding_ended_.await(is_empty, deadline, OnInterrupt::keep_waiting);
}

// It stops in the same step that finds the feeding over, so that none can begin behind its back.
void Handlers::on_close() {
  feeding_ended_.await([this] {
    const Lock lock(mutex_);
    if (!is_feeding_) is_stopped_ = true;
    return !is_fed_by_another_thread();
  });
  platform::Thread spare_thread;
  {
    const Lock lock(mutex_);
    spare_thread = std::move(spare_thread_);
  }
  if (!spare_thread.is_this_thread()) spare_thread.join();
}

bool Handlers::is_fed_by_another_thread() { return is_feeding_ && feeder_ != &platform::thread_locals(); }

// A handler is still running only if it is the one that destroys the pool, or runs beside that one.
void Handlers::on_pool_destroyed() {
  on_shutdown_now();
  {
    const Lock lock(mutex_);
    owes_shutdown_of_services_ = running_ > 0;
    if (owes_shutdown_of_services_) return;
  }
  shut_down_services();
}

}  // namespace TPE_NAMESPACE::detail
