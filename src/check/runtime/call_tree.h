// Where a thread is in the program. The instrumentation reports every call and return, so no stack is ever unwound, and
// every step and access of every run can afford to remember its whole chain of callers as one number.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "src/check/runtime/index_map.h"
#include "src/check/runtime/libraries.h"

namespace tpe::checking {

struct Site {
  Address pc = 0;             // a return address
  std::uint32_t callers = 0;  // a node of the CallTree; 0 for none

  bool operator==(const Site&) const = default;
};

class CallTree {
 public:
  static constexpr std::size_t most_nodes = 1'000'000;

  // Once the tree is full, new chains lose their inner calls.
  std::uint32_t node_for(Site call) {
    if (calls_.size() >= most_nodes && !numbers_.contains(call.pc, call.callers)) return call.callers;
    const auto [index, is_new] = numbers_.find_or_add(call.pc, call.callers);
    if (is_new) calls_.push_back(call);
    return index + 1;
  }

  // Innermost first.
  [[nodiscard]] std::vector<Address> chain_of(Site site) const {
    std::vector<Address> chain{site.pc};
    for (; site.callers != 0; chain.push_back(site.pc)) site = calls_[site.callers - 1];
    return chain;
  }

 private:
  IndexMap numbers_;
  std::vector<Site> calls_;
};

class CallStack {
 public:
  // `return_slot` is where the calls that this function makes put their return addresses.
  void enter(Address caller, const Address* return_slot) {
    if (depth_ < frames_.size()) frames_[depth_] = {caller, *return_slot, return_slot, 0};
    ++depth_;
  }

  void leave() {
    if (depth_ > 0) --depth_;
    numbered_ = std::min(numbered_, depth_);
  }

  void clear() { depth_ = numbered_ = 0; }

  // An address in the innermost instrumented function, or 0 if that is not known.
  [[nodiscard]] Address innermost() const {
    return depth_ == 0 || depth_ > frames_.size() ? 0 : frames_[depth_ - 1].callee;
  }

  Site site_of(Address pc, CallTree& tree, const Libraries& libraries) {
    for (const std::size_t kept = std::min(depth_, frames_.size()); numbered_ < kept; ++numbered_) {
      frames_[numbered_].node = tree.node_for(seen_from_program(frames_[numbered_].caller, libraries));
    }
    return seen_from_program(pc, libraries);
  }

 private:
  struct Frame {
    Address caller;
    Address callee;
    const Address* return_slot;
    std::uint32_t node;
  };

  // An address in a library without instrumentation gives way to the call by which the program entered that library.
  [[nodiscard]] Site seen_from_program(Address pc, const Libraries& libraries) const {
    if (numbered_ == 0) return {pc, 0};
    const Frame& frame = frames_[numbered_ - 1];
    if (libraries.has_instrumentation(pc)) return {pc, frame.node};
    return {libraries.has_instrumentation(*frame.return_slot) ? *frame.return_slot : frame.callee, frame.node};
  }

  std::size_t depth_ = 0;
  std::size_t numbered_ = 0;
  std::array<Frame, 512> frames_{};
};

}  // namespace tpe::checking
