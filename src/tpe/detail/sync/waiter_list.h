#pragma once

namespace tpe::detail {

// Threads that are waiting, newest first. The nodes live on their stacks, so waiting never allocates. `Node` has
// members `newer` and `older`. The owner supplies the lock.
template <class Node>
class WaiterList {
 public:
  [[nodiscard]] Node* newest() const noexcept { return newest_; }

  void add(Node& node) noexcept {
    node.newer = nullptr;
    node.older = newest_;
    if (newest_ != nullptr) newest_->newer = &node;
    newest_ = &node;
  }

  void remove(Node& node) noexcept {
    (node.newer == nullptr ? newest_ : node.newer->older) = node.older;
    if (node.older != nullptr) node.older->newer = node.newer;
  }

 private:
  Node* newest_ = nullptr;
};

}  // namespace tpe::detail
