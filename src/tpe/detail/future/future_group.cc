#include "tpe/detail/future/future_group.h"

#include <cstdint>
#include <map>
#include <utility>

#include "tpe/thread_pool_executor.h"

namespace TPE_NAMESPACE::detail {

// Members move between the maps as nodes, so neither finishing nor cancelling can fail for want of memory.
struct FutureGroup::Members {
  using Ticket = std::uint64_t;  // drawn on joining, and again once done
  using ByTicket = std::map<Ticket, Member>;

  // Those that had joined at the start, with no lock held.
  template <class Visit>
  void for_each_unfinished(Visit visit) TPE_EXCLUDES(mutex) {
    const Ticket end = draw_ticket();
    Ticket visited = 0;
    while (const Member member = next_unfinished(visited, end)) visit(*member);
  }

  Ticket draw_ticket() TPE_EXCLUDES(mutex) {
    const Lock lock(mutex);
    return ++latest_ticket;
  }

  Member next_unfinished(Ticket& visited, Ticket end) TPE_EXCLUDES(mutex) {
    const Lock lock(mutex);
    const auto next = unfinished.upper_bound(visited);
    if (next == unfinished.end() || next->first > end) return nullptr;
    visited = next->first;
    return next->second;
  }

  std::size_t unfinished_count() TPE_EXCLUDES(mutex) {
    const Lock lock(mutex);
    return unfinished.size();
  }

  void member_ended() {
    takers.notify();
    closer.notify();
  }

  Mutex mutex;
  Ticket latest_ticket TPE_GUARDED_BY(mutex) = 0;
  ByTicket unfinished TPE_GUARDED_BY(mutex);
  ByTicket done TPE_GUARDED_BY(mutex);
  Atomic<bool> is_closing{false};
  Signal takers{Signal::Wakes::in_turn};
  Signal closer;
};

// One future's place in the group. A task can be done before its execute returns, and that execute can still throw, so
// the future is handed out only when both are over.
class FutureGroup::Membership final : public DoneListener {
 public:
  explicit Membership(std::shared_ptr<Members> members) : members_(std::move(members)) {}

  // From here on, other threads may cancel the future.
  void join(const Member& future) {
    const Lock lock(members_->mutex);
    entry_ = members_->unfinished.emplace(++members_->latest_ticket, future).first;
  }

  void on_done(std::shared_ptr<DoneListener> /*self*/) noexcept override { count_down(); }
  void on_submitted() noexcept { count_down(); }

  void on_refused() noexcept {
    {
      const Lock lock(members_->mutex);
      members_->unfinished.erase(entry_);
    }
    members_->member_ended();
  }

 private:
  void count_down() noexcept {
    {
      const Lock lock(members_->mutex);
      if (--awaited_ > 0) return;
      auto node = members_->unfinished.extract(entry_);
      node.key() = ++members_->latest_ticket;
      members_->done.insert(std::move(node));
    }
    members_->member_ended();
  }

  const std::shared_ptr<Members> members_;
  Members::ByTicket::iterator entry_;
  int awaited_ = 2;  // under the members' mutex
};

FutureGroup::FutureGroup(Untaken untaken) : untaken_(untaken), members_(std::make_shared<Members>()) {}

FutureGroup::~FutureGroup() {
  members_->is_closing.store(true);
  cancel_all(true);
  members_->closer.await([this] { return members_->unfinished_count() == 0; });
  Deadline now{Duration()};
  while (const Member member = take_done(now)) {
    if (untaken_ == Untaken::ignore) (void)member->take_failure();
    if (untaken_ != Untaken::keep) member->discard_outcome();
  }
}

void FutureGroup::submit(ThreadPoolExecutor& pool, const Member& future, Priority priority) {
  const auto membership = std::make_shared<Membership>(members_);
  future->listen(membership);
  Task task = FutureCore::make_task(future, priority);
  membership->join(future);
  try {
    // A member that the destructor is waiting for may still be submitting.
    if (!members_->is_closing.load()) pool.execute(std::move(task));
  } catch (...) {
    // The policy may have passed the task on before it threw.
    future->abandon();
    Deadline never(forever);
    future->await(never, OnInterrupt::keep_waiting);
    membership->on_refused();
    throw;
  }
  membership->on_submitted();
}

FutureGroup::Member FutureGroup::take_done(Deadline& deadline) {
  Members& members = *members_;
  Member taken;
  const auto took_one_or_none_left = [&] {
    const Lock lock(members.mutex);
    if (members.done.empty()) return members.unfinished.empty();
    taken = std::move(members.done.extract(members.done.begin()).mapped());
    return true;
  };
  members.takers.await(took_one_or_none_left, deadline, OnInterrupt::throw_interrupted);
  return taken;
}

std::size_t FutureGroup::size() const {
  const Lock lock(members_->mutex);
  return members_->unfinished.size() + members_->done.size();
}

// Interrupts come second, so that a worker they free cannot start a task that we are about to cancel.
void FutureGroup::cancel_all(bool interrupt_if_running) {
  const std::shared_ptr<Members> members = members_;  // a waiter that we wake may destroy the group
  members->for_each_unfinished([](FutureCore& future) { future.cancel(false); });
  if (interrupt_if_running) members->for_each_unfinished([](FutureCore& future) { future.abandon(); });
}

}  // namespace TPE_NAMESPACE::detail
