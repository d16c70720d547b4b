#include "tpe/detail/future/callback.h"

#include <utility>

namespace TPE_NAMESPACE::detail {

class CallbackScope {
 public:
  CallbackScope() noexcept { platform::thread_locals().callback = this; }
  ~CallbackScope() { platform::thread_locals().callback = outer_; }
  CallbackScope(const CallbackScope&) = delete;
  CallbackScope& operator=(const CallbackScope&) = delete;

  [[nodiscard]] bool is_deepest() const noexcept { return depth_ == most_nested; }

  Callback* first_deferred = nullptr;
  Callback* last_deferred = nullptr;

 private:
  static constexpr int most_nested = 16;

  CallbackScope* const outer_ = platform::thread_locals().callback;
  const int depth_ = outer_ == nullptr ? 1 : outer_->depth_ + 1;
};

void Callback::on_done(std::shared_ptr<DoneListener> self) noexcept {
  if (CallbackScope* outer = platform::thread_locals().callback; outer != nullptr && outer->is_deepest()) {
    self_ = std::move(self);
    (outer->first_deferred == nullptr ? outer->first_deferred : outer->last_deferred->next_) = this;
    outer->last_deferred = this;
    return;
  }
  const CallbackScope scope;
  call();
  self = nullptr;  // its captures may hold promises, so they go inside the scope too
  while (call_one_deferred()) {
  }
}

// No more than that, since the caller may hold a lock that an unrelated callback wants.
void Callback::call_deferred_until_done(const FutureCore& awaited) noexcept {
  if (platform::thread_locals().callback == nullptr) return;
  while (!awaited.is_done() && call_one_deferred()) {
  }
}

bool Callback::call_one_deferred() noexcept {
  CallbackScope& scope = *platform::thread_locals().callback;
  if (scope.first_deferred == nullptr) return false;
  Callback& callback = *scope.first_deferred;
  scope.first_deferred = std::exchange(callback.next_, nullptr);
  const std::shared_ptr<DoneListener> keep_alive = std::move(callback.self_);
  callback.call();
  return true;
}

}  // namespace TPE_NAMESPACE::detail
