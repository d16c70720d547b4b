#include "tpe/detail/compose/acting.h"

#include "tpe/detail/compose/follower.h"
#include "tpe/detail/compose/scope_core.h"

namespace TPE_NAMESPACE::detail {

std::weak_ptr<ScopeCore> Acting::scope() const noexcept {
  if (follower_ != nullptr) return follower_->scope();
  return scope_ == nullptr ? std::weak_ptr<ScopeCore>() : scope_->weak_from_this();
}

bool Acting::is_within(const ScopeCore& scope) noexcept {
  for (const Acting* acting = platform::thread_locals().acting; acting != nullptr; acting = acting->outer_) {
    if (acting->scope_ == &scope) return true;
    for (auto nested = acting->scope().lock(); nested; nested = nested->outer.lock()) {
      if (nested.get() == &scope) return true;
    }
  }
  return false;
}

bool Acting::is_piece_of(const ScopeCore& scope) noexcept {
  const Acting* acting = platform::thread_locals().acting;
  while (acting != nullptr && acting->scope_ != &scope) acting = acting->outer_;
  return acting != nullptr;
}

}  // namespace TPE_NAMESPACE::detail
