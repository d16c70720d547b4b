#pragma once

#include <memory>

#include "tpe/detail/platform/platform.h"

namespace TPE_NAMESPACE::detail {

class Follower;
class ScopeCore;

// Around user code, to say which TaskScope it is a task of. A scope treats its own tasks apart: they may submit while
// it closes, and must not wait for room. Continuations, timers, coroutines, loops, scopes and a strand's pieces
// inherit the scope of the code that makes them.
class Acting {
 public:
  // For a piece, for a follower and for other code that has inherited a scope. Each may be null. A follower is asked
  // only when the answer is needed, since it may be adopted meanwhile.
  explicit Acting(ScopeCore* scope) noexcept : Acting(scope, nullptr, nullptr) {}
  explicit Acting(Follower* follower) noexcept : Acting(nullptr, follower, nullptr) {}
  explicit Acting(const std::weak_ptr<ScopeCore>& inherited) noexcept : Acting(nullptr, nullptr, &inherited) {}
  ~Acting() { platform::thread_locals().acting = outer_; }
  Acting(const Acting&) = delete;
  Acting& operator=(const Acting&) = delete;

  static std::weak_ptr<ScopeCore> scope_here() noexcept {
    const Acting* const innermost = platform::thread_locals().acting;
    return innermost == nullptr ? std::weak_ptr<ScopeCore>() : innermost->scope();
  }

  // Whether any code on this thread's stack is a task of that scope, or of one that is nested in it.
  static bool is_within(const ScopeCore& scope) noexcept;

  // Whether a callable that was submitted to that very scope is on this thread's stack.
  static bool is_piece_of(const ScopeCore& scope) noexcept;

  static int depth() noexcept {
    const Acting* const innermost = platform::thread_locals().acting;
    return innermost == nullptr ? 0 : innermost->depth_;
  }

 private:
  Acting(ScopeCore* scope, Follower* follower, const std::weak_ptr<ScopeCore>* inherited) noexcept
      : scope_(scope), follower_(follower), inherited_(inherited) {
    platform::thread_locals().acting = this;
  }

  [[nodiscard]] std::weak_ptr<ScopeCore> scope() const noexcept;

  ScopeCore* const scope_;
  Follower* const follower_;
  const std::weak_ptr<ScopeCore>* const inherited_;
  Acting* const outer_ = platform::thread_locals().acting;
  const int depth_ = depth() + 1;
};

}  // namespace TPE_NAMESPACE::detail
