#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "tpe/detail/future/future_core.h"
#include "tpe/detail/sync/waiter_list.h"

namespace TPE_NAMESPACE::detail {

// A future's place in a TaskScope. It is part of that future, so coming and going need no memory.
struct ScopeMember {
  ScopeCore* scope = nullptr;       // null until it is admitted; a scope outlives its members' ends
  Atomic<bool> is_let_go{false};    // by its Future or by its work, whichever was first
  bool has_result_to_drop = false;  // one with a destructor

  // Under the scope's lock.
  std::shared_ptr<FutureCore> future;  // while it is on the list
  ScopeMember* newer = nullptr;
  ScopeMember* older = nullptr;
  bool is_with_policy = false;
  bool was_dropped_by_policy = false;
};

// The unfinished members of a scope, oldest first. Two walks go over them one step at a time, so that the lock is free
// while each member is run or cancelled, and any thread may take the next step. The owner supplies the lock.
class ScopeMembers {
 public:
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] const ScopeMember* newest() const noexcept { return list_.newest(); }

  void add(ScopeMember& member, std::shared_ptr<FutureCore> future) noexcept {
    member.future = std::move(future);
    list_.add(member);
    ++size_;
    if (next_to_run_ == nullptr) next_to_run_ = &member;
  }

  std::shared_ptr<FutureCore> remove(ScopeMember& member) noexcept {
    if (next_to_run_ == &member) next_to_run_ = member.newer;
    if (next_to_cancel_ == &member) next_to_cancel_ = member.older;
    list_.remove(member);
    --size_;
    return std::move(member.future);
  }

  // Each member comes up once. Both return null at the end.
  std::shared_ptr<FutureCore> next_to_run() noexcept { return step(next_to_run_, &ScopeMember::newer); }
  std::shared_ptr<FutureCore> next_to_cancel() noexcept { return step(next_to_cancel_, &ScopeMember::older); }

  // Newest first, so that a worker which an interrupt frees does not start a member that is about to be cancelled.
  void begin_to_cancel() noexcept { next_to_cancel_ = list_.newest(); }

 private:
  static std::shared_ptr<FutureCore> step(ScopeMember*& place, ScopeMember* ScopeMember::* way) noexcept {
    return place == nullptr ? nullptr : std::exchange(place, place->*way)->future;
  }

  WaiterList<ScopeMember> list_;
  std::size_t size_ = 0;
  ScopeMember* next_to_run_ = nullptr;
  ScopeMember* next_to_cancel_ = nullptr;
};

}  // namespace TPE_NAMESPACE::detail
