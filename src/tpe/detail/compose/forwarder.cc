#include "tpe/detail/compose/forwarder.h"

#include <exception>
#include <utility>

namespace TPE_NAMESPACE::detail {

void Forwarder::forward(const std::shared_ptr<FutureCore>& input) noexcept {
  own().inherit(input->heritage());
  set_awaited(input);
  input->listen(share<DoneListener>(*this));
}

void Forwarder::on_input_done(FutureCore& input) noexcept {
  if (input.is_cancelled()) return own().finish_as_cancelled();
  if (!input.has_result()) return own().finish(input.pass_failure_to(own()));
  std::exception_ptr failure;
  try {
    take_result_of(input);
  } catch (...) {  // from the result's move constructor
    failure = std::current_exception();
  }
  input.drop_outcome();
  own().finish(std::move(failure));
}

// Even if the task was cancelled: that cancel must reach the work that the callable has started.
void Unwrapping::on_input_done(FutureCore& input) noexcept {
  if (returned) return forward(std::exchange(returned, nullptr));
  Forwarder::on_input_done(input);
}

}  // namespace TPE_NAMESPACE::detail
