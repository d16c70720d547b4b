#include "tpe/task.h"

#include <stdexcept>

#include "tpe/detail/task/run.h"

namespace TPE_NAMESPACE {

void Task::operator()() {
  detail::TaskAccess::require_runnable<std::logic_error>(*this);
  detail::Run run(detail::Run::current());
  const detail::Run::Scope scope(run);
  closure_.consume();
}

}  // namespace TPE_NAMESPACE
