// The five policies. They use only the public Rejection, so each is also a pattern for one of your own.
#include <utility>

#include "tpe/rejection.h"

namespace TPE_NAMESPACE {

RejectionPolicy abort_policy() {
  return [](Task /*task*/, Rejection& rejection) { throw RejectedExecution(rejection); };
}

RejectionPolicy caller_runs_policy() {
  return [](Task task, Rejection& rejection) {
    if (rejection.reason() != RejectReason::shut_down) task();
  };
}

RejectionPolicy discard_policy() {
  return [](Task /*task*/, Rejection& /*rejection*/) {};
}

RejectionPolicy discard_oldest_policy() {
  return [](Task task, Rejection& rejection) {
    bool made_room = true;
    while (made_room && rejection.reason() == RejectReason::saturated) {
      const Task oldest = rejection.take_next();
      made_room = static_cast<bool>(oldest);
      if (rejection.try_execute(std::move(task))) return;  // NOLINT(bugprone-use-after-move): moved only on success
    }
    if (rejection.reason() == RejectReason::no_thread) throw RejectedExecution(rejection);
  };
}

RejectionPolicy block_policy(Duration timeout) {
  return [timeout](Task task, Rejection& rejection) {
    if (rejection.reason() == RejectReason::saturated && rejection.try_execute(std::move(task), timeout)) return;
    throw RejectedExecution(rejection);
  };
}

}  // namespace TPE_NAMESPACE
