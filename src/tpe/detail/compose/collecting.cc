#include "tpe/detail/compose/collecting.h"

namespace TPE_NAMESPACE::detail {

// Under a cancel from above, the inputs get that one's interrupt and no other.
void Collecting::inspect(FutureCore& input) noexcept {
  if (input.has_result()) return;
  if (own().is_cancelled()) return own().pass_cancel_to(input, false);
  FutureCore* none = nullptr;
  if (!input.is_cancelled()) first_failed_.compare_exchange_strong(none, &input);
  if (lacks_a_result_.exchange(true)) return;
  const std::weak_ptr<const ErrorSink> errors = input.home();
  cancel_inputs([&](FutureCore& other) { other.call_off(errors); });
}

// A failure comes before a cancel that we heard of earlier, since it may be the cause, as in a scope.
void Collecting::conclude() noexcept {
  if (!own().refuse_cancels()) return own().finish();
  if (FutureCore* const first = first_failed_.load()) return own().finish(first->pass_failure_to(own()));
  if (lacks_a_result_.load()) return own().finish_as_cancelled();
  std::exception_ptr failure;
  try {
    take_results();
  } catch (...) {  // no memory, or a result's move constructor
    failure = std::current_exception();
  }
  own().finish(std::move(failure));
}

}  // namespace TPE_NAMESPACE::detail
