#pragma once

#include "tpe/detail/platform/namespace.h"

namespace TPE_NAMESPACE::detail {

// Threads that are waiting, in the order they came. The nodes live on their stacks, so waiting never allocates. `Node`
// has members `newer` and `older`. The owner supplies the lock.
template <class Node>
class WaiterList {
 public:
  [[nodiscard]] Node* newest() const noexcept { return newest_; }
  [[nodiscard]] Node* oldest() const noexcept { return oldest_; }

  void add(Node& node) noexcept {
    node.newer = nullptr;
    node.older = newest_;
    (newest_ == nullptr ? oldest_ : newest_->newer) = &node;
    newest_ = &node;
  }

  void remove(Node& node) noexcept {
    (node.newer == nullptr ? newest_ : node.newer->older) = node.older;
    (node.older == nullptr ? oldest_ : node.older->newer) = node.newer;
  }

 private:
  Node* newest_ = nullptr;
  Node* oldest_ = nullptr;
};

}  // namespace TPE_NAMESPACE::detail
