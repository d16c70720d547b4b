#include "tpe/detail/compose/handlers.h"

#include <exception>
#include <optional>

#include "tpe/detail/pool/entry.h"
#include "tpe/detail/pool/pool.h"
#include "tpe/detail/task/errors.h"
#include "tpe/detail/task/finally.h"

namespace TPE_NAMESPACE::detail {

std::shared_ptr<Handlers> Handlers::of(const PoolRef& pool) {
  const std::shared_ptr<Pool> alive = pool.lock();
  std::shared_ptr<Backlog> backlog = alive->backlog.get();
  if (!backlog) {
    backlog = alive->backlog.keep_first(std::make_shared<Handlers>(pool));
    if (alive->backlog.has_ended()) backlog->on_shutdown_now();
  }
  return std::static_pointer_cast<Handlers>(backlog);
}

std::shared_ptr<Handlers::Services> Handlers::keep_first(const std::shared_ptr<Services>& offered) {
  const Lock lock(mutex_);
  if (!services_) services_ = offered;
  return services_;
}

// ---- Posting ----

void Handlers::post(Task handler) {
  if (!origin_.is_this_process()) return;
  if (const std::shared_ptr<Pool> pool = pool_.lock()) decorate(*pool, handler);
  post_undecorated(std::move(handler));
}

void Handlers::post_undecorated(Task handler) {
  const std::shared_ptr<Pool> pool = pool_.lock();
  if (!pool) return;
  List node;
  node.push_back(std::move(handler));
  if (!add(node)) return;
  Task ticket{Ticket(shared_from_this())};
  try {
    try_to_execute(*pool, ticket);
  } catch (...) {  // as good as a refusal
    pool_.report_error(TaskId(), current_error());
  }
}

// Returns whether the caller is to give the pool a ticket. Once stopped, the handler is left for the caller to destroy.
bool Handlers::add(List& handler) {
  const Lock lock(mutex_);
  if (is_stopped_) return false;
  waiting_.splice(waiting_.end(), handler);
  if (is_feeding_) return false;
  ++tickets_;
  return true;
}

void Handlers::on_ticket_lost() noexcept {
  {
    const Lock lock(mutex_);
    --tickets_;
  }
  ensure_feeder();
}

// ---- Feeding ----

// Once the pool has terminated, a ticket that somebody still holds is no use.
bool Handlers::lacks_a_ticket() const { return waiting_.size() > (has_pool_terminated_ ? 0 : tickets_); }

// With no thread to be had, running the handlers on the caller is better than leaving a strand stuck for good.
void Handlers::ensure_feeder() noexcept {
  {
    const Lock lock(mutex_);
    if (!lacks_a_ticket() || std::exchange(is_feeding_, true) || start_spare_thread()) return;
  }
  while (goes_on_feeding()) run_oldest(0);
}

// An earlier spare thread has finished its work, and is let go.
bool Handlers::start_spare_thread() noexcept try {
  const auto feed = [self = shared_from_this()] {
    while (self->goes_on_feeding()) {
      if (!self->give_pool_a_ticket()) self->run_oldest(0);
    }
  };
  spare_thread_ = platform::Thread::start(feed, "tpe-backlog", 0);
  return true;
} catch (const std::exception&) {
  return false;
}

// If not, the caller is no longer the feeder.
bool Handlers::goes_on_feeding() {
  {
    const Lock lock(mutex_);
    is_feeding_ = lacks_a_ticket();
    feeder_ = is_feeding_ ? &platform::thread_locals() : nullptr;
    if (is_feeding_) return true;
  }
  emptied_.notify();
  return false;
}

// Returns false if the pool is shut down or has no thread. It first waits until one more thread would not take the pool
// past its maximum, so that handlers on a pool of one thread still run one at a time.
bool Handlers::give_pool_a_ticket() noexcept try {
  const std::shared_ptr<Pool> pool = pool_.lock();
  if (!pool) return false;
  {
    const Lock lock(mutex_);
    ++tickets_;
  }
  Task ticket{Ticket(shared_from_this())};
  if (!pool->waiters().admit_within(ticket, forever)) return true;
  ticket = Task();
  pool->waiters().await_room_for_a_thread();
  return false;
} catch (...) {
  pool_.report_error(TaskId(), std::current_exception());
  return false;
}

// ---- Running ----

// After a shutdown the pool takes no more tickets, so a worker that has one stays for the rest.
void Handlers::on_ticket_run() {
  run_oldest(1);
  while (pool_.is_shut_down_or_gone() && run_oldest(0)) {
  }
}

// Returns false if there is none.
bool Handlers::run_oldest(std::size_t tickets_used) {
  List oldest;
  {
    const Lock lock(mutex_);
    tickets_ -= tickets_used;
    if (waiting_.empty()) return false;
    oldest.splice(oldest.end(), waiting_, waiting_.begin());
    ++running_;
  }
  const Finally in_any_case([this] { end_run(); });
  try {
    oldest.front()();
  } catch (...) {
    pool_.report_error(oldest.front().id(), current_error());
  }
  return true;
}

void Handlers::end_run() {
  emptied_.notify();
  {
    const Lock lock(mutex_);
    if (--running_ > 0 || !std::exchange(owes_shutdown_of_services_, false)) return;
  }
  shut_down_services();
}

// ---- Ending ----

void Handlers::on_shutdown_now() {
  List abandoned;  // destroyed once the lock is released
  {
    const Lock lock(mutex_);
    is_stopped_ = true;
    abandoned.swap(waiting_);
  }
  emptied_.notify();
}

// A handler that the feeder is running may itself close the pool.
bool Handlers::is_left_to_wait_for() const {
  return (is_feeding_ || !waiting_.empty()) && feeder_ != &platform::thread_locals();
}

void Handlers::await_empty(Deadline& deadline) {
  const auto is_empty = [this] {
    const Lock lock(mutex_);
    return !is_left_to_wait_for();
  };
  emptied_.await(is_empty, deadline, OnInterrupt::keep_waiting);
}

// It stops in the same step that finds nothing left, so that no handler can be added behind its back.
void Handlers::on_close() {
  {
    const Lock lock(mutex_);
    has_pool_terminated_ = true;
  }
  ensure_feeder();
  emptied_.await([this] {
    const Lock lock(mutex_);
    if (!is_feeding_ && waiting_.empty()) is_stopped_ = true;
    return !is_left_to_wait_for();
  });
  platform::Thread spare_thread;
  {
    const Lock lock(mutex_);
    spare_thread = std::move(spare_thread_);
  }
  if (!spare_thread.is_this_thread()) spare_thread.join();
}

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

void Handlers::shut_down_services() {
  std::shared_ptr<Services> services;
  {
    const Lock lock(mutex_);
    services = std::move(services_);
  }
  if (services) services->shut_down_services();
}

}  // namespace TPE_NAMESPACE::detail
