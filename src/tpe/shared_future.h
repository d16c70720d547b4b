#pragma once

#include <memory>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "tpe/detail/compose/sharing.h"
#include "tpe/future.h"

namespace TPE_NAMESPACE {

// One outcome for any number of readers. Copies share it, and their members may be called from several threads at once.
// None of them cancels the work. On one that is empty, everything but valid() throws std::logic_error.
template <class T>
class SharedFuture {
 public:
  SharedFuture() noexcept = default;

  [[nodiscard]] bool valid() const noexcept { return sharing_ != nullptr; }
  [[nodiscard]] bool is_done() const { return source().is_done(); }
  [[nodiscard]] bool is_cancelled() const { return source().is_cancelled(); }

  // Waits, then gives a `const T&`, which lasts as long as any copy of this does. Or it throws the work's exception, or
  // Cancelled. It may be called again.
  decltype(auto) get() const {  // NOLINT(modernize-use-nodiscard)
    wait();
    sharing_->throw_unless_result();
    return source().peek();
  }

  void wait() const { wait_for(forever); }

  bool wait_for(Duration timeout) const {  // NOLINT(modernize-use-nodiscard)
    detail::Deadline deadline(timeout);
    return source().await(deadline, detail::OnInterrupt::throw_interrupted);
  }

  // A future of one's own, with a copy of the result. Cancelling it ends only that future, and at once.
  [[nodiscard]] Future<T> future() const {
    static_assert(!std::is_object_v<T> || std::is_copy_constructible_v<T>,
                  "tpe: future() copies the result: share a std::shared_ptr, or use get()");
    (void)source();
    auto branch = std::make_shared<detail::BranchState<T>>();
    sharing_->add(*branch, branch);
    return Future<T>(std::move(branch));
  }

 private:
  friend class Future<T>;

  [[nodiscard]] detail::FutureState<T>& source() const {
    if (!sharing_) throw std::logic_error("tpe: the shared future has no task");
    return static_cast<detail::FutureState<T>&>(*sharing_->source);
  }

  std::shared_ptr<detail::Sharing> sharing_;
};

template <class T>
SharedFuture<T> Future<T>::share() && {
  detail::FutureAccess::require_valid(*this);
  SharedFuture<T> shared;
  shared.sharing_ = std::make_shared<detail::Sharing>(state_);
  std::exchange(state_, nullptr)->listen(shared.sharing_);
  return shared;
}

}  // namespace TPE_NAMESPACE
