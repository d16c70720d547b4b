#include "tpe/detail/queue/work_queue.h"

#include <new>

#include "tpe/detail/queue/fifo_queue.h"

namespace TPE_NAMESPACE::detail {

bool WorkQueue::offer(Task& task) { return as_fifo_ != nullptr ? as_fifo_->do_offer(task) : do_offer(task); }

bool WorkQueue::take(WorkerId worker, Run& run, Duration timeout, Task& task) {
  return as_fifo_ != nullptr ? as_fifo_->do_take(worker, run, timeout, task) : do_take(worker, run, timeout, task);
}

// Most of the time of a large drain or purge would go on page faults, and a vector that doubles touches its pages
// twice.
void prepare_to_hold(std::vector<Task>& out, std::size_t count) noexcept try {
  out.reserve(count);
  platform::prefer_large_pages(out.data(), out.capacity() * sizeof(Task));
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): fewer may yet fit
}

}  // namespace TPE_NAMESPACE::detail
