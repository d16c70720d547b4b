#include "tpe/detail/compose/collecting.h"

namespace TPE_NAMESPACE::detail {

// Under a cancel from above, the inputs get that one's interrupt and no other.
void Collecting::inspect(FutureCore& input) noexcept {
  if (input.has_result()) return;
  if (own().is_cancelled()) return own().pass_cancel_to(input, false);
  FutureCore* none = nullptr;
  if (!first_without_result_.compare_exchange_strong(none, &input)) return;
  const std::weak_ptr<const ErrorSink> errors = input.home();
  cancel_inputs([&](FutureCore& other) { other.call_off(errors); });
}

void Collecting::conclude() noexcept {
  if (!own().refuse_cancels()) return own().finish();
  if (FutureCore* const first = first_without_result_.load()) {
    if (first->is_cancelled()) return own().finish_as_cancelled();
    return own().finish(first->pass_failure_to(own()));
  }
  std::exception_ptr failure;
  try {
    take_results();
  } catch (...) {  // no memory, or a result's move constructor
    failure = std::current_exception();
  }
  own().finish(std::move(failure));
}

}  // namespace TPE_NAMESPACE::detail
