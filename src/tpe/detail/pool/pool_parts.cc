// The members of Pool that are no step of the algorithm: putting its parts together, and reading or setting them.
#include <algorithm>
#include <stdexcept>
#include <utility>

#include "tpe/detail/pool/pool.h"
#include "tpe/detail/queue/seat.h"

namespace TPE_NAMESPACE::detail {

Pool::Pool(Options options) : Pool(options, settings_from(options)) {}

Pool::Pool(Options& options, const Settings& settings)
    : drains_on_destruction(options.drain_on_destruction),
      queue_(Server::queue_for(options, required(std::move(options.queue.queue_), "queue"))),
      sizes_(settings.sizes),
      keep_alive_(settings.keep_alive),
      queue_capacity_(static_cast<int>(std::min<std::size_t>(queue_->shape.capacity, unlimited))),
      hooks_(*this, options),
      server_(Server::make(*this, options)),
      threads_(*this, std::move(options.thread_factory)),
      rejector_(std::move(options.rejection_policy)) {
  report(event::Create{this, settings.sizes.core, settings.sizes.maximum, settings.sizes.core_times_out, queue_->shape,
                       options.growth == Growth::threads_first});
}

// JDK: getPoolSize and the other getters.
Stats Pool::stats() const {
  Stats stats;
  workers_.fill_in(stats);
  counts_.fill_in(stats);
  stats.queue_size = queue_->size();
  stats.rejected_count = rejector_.count();
  stats.run_state = ctl_.load().state();
  if (stats.run_state >= RunState::tidying) stats.pool_size = stats.active_count = 0;  // the last may still be listed
  return stats;
}

void Pool::set_queue_capacity(int capacity) {
  if (queue_->shape.order == QueueShape::Order::custom || queue_->shape.capacity == 0) {
    throw std::invalid_argument("tpe: the capacity of a synchronous or a custom queue cannot be set");
  }
  if (queue_->shape.order == QueueShape::Order::stealing) {
    throw std::invalid_argument("tpe: a stealing queue is unbounded, and its capacity cannot be set");
  }
  const std::size_t slots = checked_capacity(capacity);
  queue_->set_capacity(admission_.grows_by_itself() ? no_limit : slots, [&] {
    queue_capacity_.store(capacity);
    report(event::SetCapacity{this, capacity});
  });
  waiters_.state_or_sizes_changed();
}

// What a waiter has run stays queued, to be skipped. In fork and join that is nearly every task, and they would pile up
// in the lane, for thieves to steal in vain. Each leaves as in take_next.
void Pool::drop_spent_tasks(Lane& lane) {
  for (bool has_more = true; has_more;) {
    const Task task = lane.extract_newest_if(FutureCore::was_run_by_waiter, has_more);
    if (!task) return;
    report(event::Drop{number_of(task)});
    on_tasks_removed({&task, 1});
    waiters_.handed_over(1);
  }
}

void drop_own_spent_tasks() noexcept {
  const Seat* const seat = platform::thread_locals().seat;
  if (seat == nullptr || seat->lane == nullptr || seat->running_task_of == nullptr) return;
  if (seat->running_task_of->origin.is_this_process()) seat->running_task_of->drop_spent_tasks(*seat->lane);
}

}  // namespace TPE_NAMESPACE::detail
