#pragma once

#include <memory>

#include "tpe/detail/future/future_core.h"
#include "tpe/task.h"

namespace TPE_NAMESPACE::detail {

// What the user's `decorate` returns for that stand-in. Throws what it throws, or if that is empty.
Task wrapper_for(Task stand_in, const Decorator& decorator);

// Puts what the user's `decorate` returns in a task's place, with the task's id, priority and future. The decorator
// gets only a stand-in that calls the task, so the task can still be had back if the decorator throws or the pool
// refuses.
class Decoration {
 public:
  TPE_OUT_OF_LINE Decoration(Task& task, const Decorator& decorator);

  void undo() { task_ = std::move(*original_); }

 private:
  Task& task_;
  const std::shared_ptr<Task> original_;
};

}  // namespace TPE_NAMESPACE::detail
