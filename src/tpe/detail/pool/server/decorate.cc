#include "tpe/detail/pool/server/decorate.h"

#include <stdexcept>
#include <utility>

#include "tpe/detail/task/errors.h"

namespace TPE_NAMESPACE::detail {

Task wrapper_for(Task stand_in, const Decorator& decorator) {
  Task wrapper = decorator.decorate(std::move(stand_in));
  if (!wrapper) throw std::invalid_argument("tpe: decorate returned an empty task");
  return wrapper;
}

// If the decorator fails, the task runs as it is.
Decoration::Decoration(Task& task, const Decorator& decorator)
    : task_(task), original_(std::make_shared<Task>(std::move(task))) {
  const TaskId id = original_->id();
  const auto* future_of_original = FutureCore::of(*original_);
  std::shared_ptr<FutureCore> future = future_of_original == nullptr ? nullptr : *future_of_original;
  try {
    Task stand_in([original = original_] {
      if (*original) TaskAccess::closure(*original).consume();
    });
    TaskAccess::copy_label(*original_, stand_in);
    Task decorated = wrapper_for(std::move(stand_in), decorator);
    task = future ? FutureCore::keep_future(std::move(future), std::move(decorated)) : std::move(decorated);
    TaskAccess::copy_label(*original_, task);
  } catch (...) {
    decorator.errors->report_error(id, current_error());
    undo();
  }
}

}  // namespace TPE_NAMESPACE::detail
