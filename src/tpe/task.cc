#include "tpe/task.h"

#include <stdexcept>

#include "tpe/detail/task/run.h"

namespace tpe {

void Task::operator()() {
  if (closure_.empty()) throw std::logic_error("tpe: the task is empty or has already run");
  detail::Run run(detail::Run::current());
  const detail::Run::Scope scope(run);
  closure_.consume();
}

}  // namespace tpe
