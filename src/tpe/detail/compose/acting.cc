#include "tpe/detail/compose/acting.h"

#include "tpe/detail/compose/follower.h"
#include "tpe/detail/compose/scope_core.h"

namespace TPE_NAMESPACE::detail {
namespace {

bool is_nested_in(const std::weak_ptr<ScopeCore>& inner, const ScopeCore& scope) noexcept {
  std::shared_ptr<ScopeCore> nested = inner.lock();
  while (nested && nested.get() != &scope) nested = nested->outer.lock();
  return nested != nullptr;
}

}  // namespace

std::weak_ptr<ScopeCore> Acting::scope() const noexcept {
  if (follower_ != nullptr) return follower_->scope();
  if (inherited_ != nullptr) return *inherited_;
  return scope_ == nullptr ? std::weak_ptr<ScopeCore>() : scope_->weak_from_this();
}

bool Acting::is_within(const ScopeCore& scope) noexcept {
  for (const Acting* acting = platform::thread_locals().acting; acting != nullptr; acting = acting->outer_) {
    if (acting->scope_ == &scope || is_nested_in(acting->scope(), scope)) return true;
    if (acting->follower_ == nullptr) continue;
    for (std::size_t i = 0; const auto former = acting->follower_->former_scope(i); ++i) {
      if (is_nested_in(*former, scope)) return true;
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
