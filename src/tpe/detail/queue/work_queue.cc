#include "tpe/detail/queue/work_queue.h"

#include "tpe/detail/queue/fifo_queue.h"

namespace TPE_NAMESPACE::detail {

bool WorkQueue::offer(Task& task) { return as_fifo_ != nullptr ? as_fifo_->do_offer(task) : do_offer(task); }

bool WorkQueue::take(WorkerId worker, Run& run, Duration timeout, Task& task) {
  return as_fifo_ != nullptr ? as_fifo_->do_take(worker, run, timeout, task) : do_take(worker, run, timeout, task);
}

}  // namespace TPE_NAMESPACE::detail
