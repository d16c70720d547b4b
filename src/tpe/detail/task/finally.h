#pragma once

#include <utility>

#include "tpe/detail/platform/namespace.h"

namespace TPE_NAMESPACE::detail {

// Java's `finally`: calls the action however the scope is left.
template <class Action>
class Finally {
 public:
  explicit Finally(Action action) : action_(std::move(action)) {}
  ~Finally() { action_(); }
  Finally(const Finally&) = delete;
  Finally& operator=(const Finally&) = delete;

 private:
  Action action_;
};

}  // namespace TPE_NAMESPACE::detail
