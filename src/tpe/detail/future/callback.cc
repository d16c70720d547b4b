#include "tpe/detail/future/callback.h"

#include <bit>
#include <chrono>
#include <utility>

#include "tpe/detail/task/sequel.h"

namespace TPE_NAMESPACE::detail {

class CallbackScope {
 public:
  CallbackScope() noexcept { platform::thread_locals().callback = this; }
  ~CallbackScope() { platform::thread_locals().callback = outer_; }
  CallbackScope(const CallbackScope&) = delete;
  CallbackScope& operator=(const CallbackScope&) = delete;

  [[nodiscard]] bool is_deepest() const noexcept { return depth_ == most_nested; }

  // How long a wait gives other threads before it calls a deferred callback, which takes it a level deeper. It is none
  // at most levels, so that a chain which needs them all spends a time that is linear in its length.
  [[nodiscard]] Duration patience() const noexcept {
    const bool is_patient = nested_waits >= first_patient_level && std::has_single_bit(nested_waits);
    return is_patient ? nested_waits * patience_per_level : Duration();
  }

  std::shared_ptr<Callback> first_deferred;
  Callback* last_deferred = nullptr;
  unsigned nested_waits = 0;  // those that are calling a deferred callback
  unsigned polls = 0;         // patient waits that have timed out since one was last called

 private:
  static constexpr int most_nested = 16;
  static constexpr unsigned first_patient_level = 32;
  static constexpr std::chrono::microseconds patience_per_level{20};

  CallbackScope* const outer_ = platform::thread_locals().callback;
  const int depth_ = outer_ == nullptr ? 1 : outer_->depth_ + 1;
};

void Callback::on_done(std::shared_ptr<DoneListener> self) noexcept {
  if (CallbackScope* outer = platform::thread_locals().callback; outer != nullptr && outer->is_deepest()) {
    (outer->first_deferred == nullptr ? outer->first_deferred : outer->last_deferred->next_) = {std::move(self), this};
    outer->last_deferred = this;
    return;
  }
  const CallbackScope scope;
  call();
  self = nullptr;  // its captures may hold promises, so they go inside the scope too
  while (call_one_deferred()) {
  }
}

// A deferred callback may be what the wait needs, or only the next link of a chain whose every link waits for something
// else. Nothing tells the two apart. So the deeper the stack already is, the longer we first wait without it: the first
// kind still ends, and the second stops growing once the patience covers one of its waits. A caller that polls
// gets that many tries in place of that time.
//
// It calls no more than it must, since the caller may hold a lock that an unrelated callback wants.
void Callback::wait_inside(const std::function<bool()>& condition, LazySignal& signal, Deadline& deadline,
                           OnInterrupt on_interrupt) {
  CallbackScope& scope = *platform::thread_locals().callback;
  if (scope.first_deferred != nullptr && scope.patience() > Duration()) {
    Deadline patience(scope.patience());
    if (signal.await([&] { return condition() || deadline.has_passed(); }, patience, on_interrupt)) {
      if (condition() || ++scope.polls < scope.nested_waits) return;
    }
  }
  ++scope.nested_waits;
  while (!condition() && call_one_deferred()) {
  }
  --scope.nested_waits;
}

bool Callback::call_one_deferred() noexcept {
  CallbackScope& scope = *platform::thread_locals().callback;
  if (scope.first_deferred == nullptr) return false;
  const OwnInterrupt own_interrupt;
  const std::shared_ptr<Callback> callback = std::move(scope.first_deferred);
  scope.first_deferred = std::move(callback->next_);
  scope.polls = 0;
  callback->call();
  return true;
}

}  // namespace TPE_NAMESPACE::detail
