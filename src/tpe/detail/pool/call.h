#pragma once

#include "tpe/detail/platform/platform.h"
#include "tpe/detail/queue/work_queue.h"

namespace TPE_NAMESPACE::detail {

// Reports the two ends of an operation, between which the checks allow its reads to be stale. Like every report, it
// compiles to nothing on the real platform.
class Call {
 public:
  Call(const Pool& pool, Operation operation) : pool_(pool), operation_(operation) {
    report(event::Call{&pool, operation, 0, 0});
  }

  Call(const Pool& pool, const Task& task) : pool_(pool), operation_(Operation::execute) {
    report(event::Call{&pool, operation_, number_of(task), task.priority().value});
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
