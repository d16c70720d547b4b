#include "tpe/this_task.h"

#include "tpe/detail/sync/signal.h"
#include "tpe/detail/task/run.h"

namespace TPE_NAMESPACE::this_task {

using detail::Run;

bool is_interrupted() {
  const Run* run = Run::current();
  return run != nullptr && run->is_interrupted();
}

bool clear_interrupt() {
  if (!is_interrupted()) return false;
  Run::current()->clear_flag();
  return true;
}

void interrupt() {
  if (Run* run = Run::current()) run->interrupt();
}

void sleep_for(Duration duration) {
  detail::Deadline deadline(duration);
  detail::Signal never_sent;
  never_sent.await([] { return false; }, deadline, detail::OnInterrupt::throw_interrupted);
}

}  // namespace TPE_NAMESPACE::this_task
