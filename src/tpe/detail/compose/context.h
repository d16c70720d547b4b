#pragma once

#include <functional>
#include <memory>

#include "tpe/detail/future/future_core.h"

namespace TPE_NAMESPACE::detail {

// What a pool's `decorate` has captured at the call that asked for some work, until that work runs. It is good for one
// run, and for as long as that pool exists.
class Context {
 public:
  Context() noexcept;
  Context(Context&&) noexcept;
  Context& operator=(Context&&) noexcept;
  ~Context();

  // It is empty if there is no decorator, or if that fails, which goes to on_error.
  Context(const std::weak_ptr<const Decorator>& decorator, TaskId id, Priority priority = {});

  [[nodiscard]] bool empty() const noexcept { return captured_ == nullptr; }

  // Calls `work` inside the wrapper, and leaves this empty. Returns false if the wrapper did not call it. The wrapper
  // does not see an exception from `work`, and its own goes to on_error.
  template <class Work>
  bool run(const Work& work) {
    if (!empty()) return run_in_wrapper(std::cref(work));
    work();
    return true;
  }

  // For work that cannot be left out.
  template <class Work>
  void run_in_any_case(const Work& work) {
    if (!run(work)) work();
  }

 private:
  class Slot;
  struct Captured;

  bool run_in_wrapper(const std::function<void()>& work);

  std::unique_ptr<Captured> captured_;
};

}  // namespace TPE_NAMESPACE::detail
