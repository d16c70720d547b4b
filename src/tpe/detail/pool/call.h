#pragma once

#include "tpe/detail/platform/platform.h"
#include "tpe/detail/queue/work_queue.h"

namespace tpe::detail {

// Reports the two ends of an operation, between which the checks allow its reads to be stale. Like every report, it
// compiles to nothing on the real platform.
class Call {
 public:
  explicit Call(Operation operation) : operation_(operation) {
    report({.effect = Effect::call, .operation = operation});
  }

  explicit Call(const Task& task) : operation_(Operation::execute) {
    report({.effect = Effect::call, .task = number_of(task), .value = task.priority().value});
  }

  ~Call() { report({.effect = Effect::return_, .operation = operation_, .value = result_ ? 1 : 0}); }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  bool returns(bool result) { return result_ = result; }

 private:
  const Operation operation_;
  bool result_ = false;
};

}  // namespace tpe::detail
