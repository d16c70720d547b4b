#include "tpe/queue.h"

#include <stdexcept>
#include <string>
#include <utility>

#include "tpe/detail/queue/containers.h"
#include "tpe/detail/queue/fifo_queue.h"
#include "tpe/detail/queue/locked_queue.h"
#include "tpe/detail/queue/synchronous_queue.h"

namespace TPE_NAMESPACE {
namespace {

using Order = detail::QueueShape::Order;

std::size_t checked_capacity(int capacity) {
  if (capacity < 1) throw std::invalid_argument("tpe: capacity must be at least 1, not " + std::to_string(capacity));
  return capacity == unlimited ? std::numeric_limits<std::size_t>::max() : static_cast<std::size_t>(capacity);
}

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

Queue custom_queue(std::unique_ptr<TaskContainer> container) {
  if (!container) throw std::invalid_argument("tpe: custom_queue needs a container, not null");
  const detail::QueueShape shape{Order::custom, checked_capacity(unlimited)};
  return Queue(
      std::make_unique<detail::LockedQueue>(shape, std::make_unique<detail::UserContainer>(std::move(container))));
}

}  // namespace TPE_NAMESPACE
