#pragma once

#include "tpe/detail/platform/platform.h"
#include "tpe/detail/pool/worker.h"
#include "tpe/detail/queue/work_queue.h"

namespace TPE_NAMESPACE::detail {

// Whether this thread is running one of the pool's tasks, or a hook around one.
inline bool is_in_task_of(const Pool& pool) {
  const Worker* const worker = platform::thread_locals().worker;
  return worker != nullptr && worker->running_task_of == &pool;
}

// Reports the two ends of an operation, between which the checks allow its reads to be stale. Like every report, it
// compiles to nothing on the real platform.
class Call {
 public:
  Call(const Pool& pool, Operation operation) : pool_(pool), operation_(operation) {
    report(event::Call{&pool, operation, 0, 0, operation == Operation::await_room && is_in_task_of(pool)});
  }

  Call(const Pool& pool, const Task& task) : pool_(pool), operation_(Operation::execute) {
    report(event::Call{&pool, operation_, number_of(task), task.priority().value, is_in_task_of(pool)});
  }

  ~Call() { report(event::Return{&pool_, operation_, result_}); }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  bool returns(bool result) { return result_ = result; }

 private:
  const Pool& pool_;
  const Operation operation_;
  bool result_ = false;
};

}  // namespace TPE_NAMESPACE::detail
