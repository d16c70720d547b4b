#include "tpe/queue.h"

#include <stdexcept>
#include <utility>

#include "tpe/detail/queue/containers.h"
#include "tpe/detail/queue/fifo_queue.h"
#include "tpe/detail/queue/locked_queue.h"
#include "tpe/detail/queue/stealing_queue.h"
#include "tpe/detail/queue/synchronous_queue.h"

namespace TPE_NAMESPACE {
namespace {

using detail::checked_capacity;
using Order = detail::QueueShape::Order;

Queue sorted_queue(Order order, int capacity) {
  const detail::QueueShape shape{order, checked_capacity(capacity)};
  return Queue(std::make_unique<detail::LockedQueue>(shape, std::make_unique<detail::SortedContainer>(shape)));
}

}  // namespace

Queue::Queue() noexcept = default;
Queue::Queue(std::unique_ptr<detail::WorkQueue> queue) noexcept : queue_(std::move(queue)) {}
Queue::Queue(Queue&&) noexcept = default;
Queue& Queue::operator=(Queue&&) noexcept = default;
Queue::~Queue() = default;

Queue unbounded_queue() { return bounded_queue(unlimited); }

Queue bounded_queue(int capacity) { return Queue(std::make_unique<detail::FifoQueue>(checked_capacity(capacity))); }

Queue synchronous_queue() { return Queue(std::make_unique<detail::SynchronousQueue>()); }

Queue prioritized_queue(int capacity) { return sorted_queue(Order::priority, capacity); }

Queue lifo_queue(int capacity) { return sorted_queue(Order::lifo, capacity); }

Queue stealing_queue() { return Queue(std::make_unique<detail::StealingQueue>()); }

Queue custom_queue(std::unique_ptr<TaskContainer> container) {
  if (!container) throw std::invalid_argument("tpe: custom_queue needs a container, not null");
  const detail::QueueShape shape{Order::custom, detail::no_limit};
  return Queue(
      std::make_unique<detail::LockedQueue>(shape, std::make_unique<detail::UserContainer>(std::move(container))));
}

}  // namespace TPE_NAMESPACE
