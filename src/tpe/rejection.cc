#include "tpe/rejection.h"

#include <array>
#include <locale>
#include <optional>
#include <sstream>
#include <string>

#include "tpe/detail/pool/pool.h"
#include "tpe/detail/task/errors.h"

namespace TPE_NAMESPACE {
namespace {

std::string message_for(const Rejection& rejection) {
  std::ostringstream message;
  message.imbue(std::locale::classic());
  message << "tpe: task rejected, " << rejection.reason();
  if (rejection.reason() == RejectReason::no_thread) {
    message << ": " << detail::describe_start_failure(rejection.cause());
  }
  message << " [" << rejection.stats() << ']';
  return message.str();
}

}  // namespace

std::ostream& operator<<(std::ostream& out, RejectReason reason) {
  constexpr std::array names{"saturated", "shut_down", "no_thread"};
  return out << names.at(static_cast<std::size_t>(reason));
}

Stats Rejection::stats() const { return pool_.stats(); }

bool Rejection::try_execute(Task&& task, Duration wait) {
  std::optional<detail::Refusal> refusal = pool_.waiters().admit_within(task, wait);
  if (!refusal) return true;
  refusal_ = *std::move(refusal);
  return false;
}

Task Rejection::take_next() { return pool_.take_next(); }

RejectedExecution::RejectedExecution(const Rejection& rejection)
    : std::runtime_error(message_for(rejection)), reason_(rejection.reason()) {}

RejectedExecution::RejectedExecution(RejectReason reason, const char* message)
    : std::runtime_error(message), reason_(reason) {}

}  // namespace TPE_NAMESPACE
