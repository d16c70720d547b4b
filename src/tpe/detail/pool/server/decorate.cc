#include "tpe/detail/pool/server/decorate.h"

#include <stdexcept>
#include <utility>

#include "tpe/detail/task/errors.h"

namespace TPE_NAMESPACE::detail {

// If the decorator fails, the task runs as it is.
Decoration::Decoration(Task& task, const std::function<Task(Task)>& decorate, const ErrorSink& errors)
    : task_(task), original_(std::make_shared<Task>(std::move(task))) {
  const TaskId id = original_->id();
  const auto* future_of_original = FutureCore::of(*original_);
  std::shared_ptr<FutureCore> future = future_of_original == nullptr ? nullptr : *future_of_original;
  try {
    Task stand_in([original = original_] {
      if (*original) TaskAccess::closure(*original).consume();
    });
    TaskAccess::copy_label(*original_, stand_in);
    Task decorated = decorate(std::move(stand_in));
    if (!decorated) throw std::invalid_argument("tpe: decorate returned an empty task");
    task = future ? FutureCore::keep_future(std::move(future), std::move(decorated)) : std::move(decorated);
    TaskAccess::copy_label(*original_, task);
  } catch (...) {
    errors.report_error(id, current_error());
    undo();
  }
}

}  // namespace TPE_NAMESPACE::detail
