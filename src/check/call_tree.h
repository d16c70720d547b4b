// Where a thread is in the program. The instrumentation reports every call and return, so no stack is ever unwound, and
// every step and access of every run can afford to remember its whole chain of callers as one number.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "src/check/index_map.h"
#include "src/check/libraries.h"
#include "src/check/vector_clock.h"
#include "src/engine/fingerprint.h"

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
    if (is_new) {
      calls_.push_back(call);
      engine::Fingerprint digest{call.pc, digest_of(call.callers)};
      digest.add(0);
      digests_.push_back(digest.high);
    }
    return index + 1;
  }

  // Unlike a node's number, it does not depend on which chains were met before.
  [[nodiscard]] std::uint64_t digest_of(std::uint32_t node) const { return digests_[node]; }

  // Innermost first.
  [[nodiscard]] std::vector<Address> chain_of(Site site) const {
    std::vector<Address> chain{site.pc};
    for (; site.callers != 0; chain.push_back(site.pc)) site = calls_[site.callers - 1];
    return chain;
  }

 private:
  IndexMap numbers_;
  std::vector<Site> calls_;
  std::vector<std::uint64_t> digests_{0};
};

class CallStack {
 public:
  using Moment = VectorClock::Moment;

  // `return_slot` is where the calls that this function makes put their return addresses. Its locals lie below `top`.
  void enter(Address caller, const Address* return_slot, Address top, Moment now) {
    if (depth_ < frames_.size()) frames_[depth_] = {caller, *return_slot, return_slot, top, now, 0};
    if (++depth_ < frames_.size()) frames_[depth_].top = 0;
  }

  void leave(Moment now) {
    if (depth_ > 0) --depth_;
    if (depth_ < frames_.size()) frames_[depth_].since = now;
    numbered_ = std::min(numbered_, depth_);
  }

  // After a jump, or an unwinding through C, neither of which reports the functions that it leaves.
  void leave_all_below(Address stack_pointer, Moment now) {
    while (depth_ > 0 && address_of(frames_[std::min(depth_, frames_.size()) - 1].return_slot + 1) < stack_pointer) {
      leave(now);
    }
  }

  void clear() { depth_ = numbered_ = frames_[0].top = 0; }

  // Of the innermost function, or 0 if that is not known.
  [[nodiscard]] Address top() const { return depth_ - 1 < frames_.size() ? frames_[depth_ - 1].top : 0; }

  // When a call or a return last gave this part of the stack a new use. The frame that was left last still counts.
  [[nodiscard]] Moment renewal_of(Address address) const {
    for (std::size_t i = std::min(depth_ + 1, frames_.size()); i-- > 0;) {
      if (address < frames_[i].top) return frames_[i].since;
    }
    return 0;
  }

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
    Address top;
    Moment since;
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
