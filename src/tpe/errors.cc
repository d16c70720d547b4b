// Where a future's failure goes. Futures are a layer beneath pools, so they only declare these.
#include "tpe/detail/future/future_core.h"
#include "tpe/detail/pool/pool.h"

namespace TPE_NAMESPACE::detail {

std::weak_ptr<const ErrorSink> errors_of_this_thread() noexcept {
  const Worker* const worker = platform::thread_locals().worker;
  if (worker == nullptr || worker->running_task_of == nullptr) return {};
  return worker->running_task_of->hooks().lasting();
}

void report_or_print(const std::shared_ptr<const ErrorSink>& errors, TaskId id,
                     const std::exception_ptr& error) noexcept {
  if (errors) return errors->report_error(id, error);
  print_error(id, error);
}

}  // namespace TPE_NAMESPACE::detail
