#include "tpe/detail/pool/leaving_threads.h"

#include <algorithm>

namespace TPE_NAMESPACE::detail {

void LeavingThreads::hand_in(Handles& thread) {
  {
    const Lock lock(mutex_);
    join_without_waiting();
    handed_in_.splice(handed_in_.end(), thread);
    expected_.fetch_sub(1);
  }
  changed_.notify();
}

std::uint64_t LeavingThreads::join_those_that_ended() {
  const Lock lock(mutex_);
  join_without_waiting();
  return joined_;
}

void LeavingThreads::join_without_waiting() {
  joined_ += handed_in_.remove_if([](ThreadHandle& handle) { return handle.thread.join_if_ended(); });
}

bool LeavingThreads::await_free_stack(std::uint64_t joined, const std::function<int()>& worker_count,
                                      Deadline& deadline) {
  bool has_freed_one = false;
  Handles claimed;
  const auto knows_what_to_do = [&] {
    const Lock lock(mutex_);
    has_freed_one = joined_ != joined;
    if (has_freed_one || claim(std::ranges::find(handed_in_, false, &ThreadHandle::is_slow_to_end), claimed))
      return true;
    // The count includes the starter, which has no thread. With as many threads as that, one has no worker any more.
    const bool is_any_leaving = claimed_ > 0 || expected_.load() >= worker_count();
    return !is_any_leaving;
  };
  changed_.await(knows_what_to_do, deadline, OnInterrupt::keep_waiting);
  return claimed.empty() ? has_freed_one : join_claimed(claimed, deadline);
}

void LeavingThreads::join_all() {
  Deadline never(forever);
  for (;;) {
    Handles claimed;
    changed_.await([&] {
      const Lock lock(mutex_);
      return claim(handed_in_.begin(), claimed) || (claimed_ == 0 && expected_.load() == 0);
    });
    if (claimed.empty()) return;
    join_claimed(claimed, never);
  }
}

bool LeavingThreads::claim(Handles::iterator thread, Handles& claimed) {
  if (thread == handed_in_.end()) return false;
  claimed.splice(claimed.end(), handed_in_, thread);
  ++claimed_;
  return true;
}

bool LeavingThreads::join_claimed(Handles& claimed, Deadline& deadline) {
  const bool has_ended = claimed.front().thread.join_by(deadline);
  {
    const Lock lock(mutex_);
    --claimed_;
    if (has_ended) {
      ++joined_;
    } else {
      claimed.front().is_slow_to_end = true;
      handed_in_.splice(handed_in_.end(), claimed);
    }
  }
  changed_.notify();
  return has_ended;
}

}  // namespace TPE_NAMESPACE::detail
