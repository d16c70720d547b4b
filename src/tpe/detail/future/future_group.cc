#include "tpe/detail/future/future_group.h"

#include <cstdint>
#include <map>
#include <utility>

#include "tpe/thread_pool_executor.h"

namespace tpe::detail {

// Members move between the maps as nodes, so neither settling nor cancelling can fail for want of memory.
struct FutureGroup::Members {
  using Ticket = std::uint64_t;  // drawn on joining, and again on settling
  using ByTicket = std::map<Ticket, Member>;

  // Those that had joined at the start, with no lock held.
  template <class Visit>
  void for_each_unsettled(Visit visit) TPE_EXCLUDES(mutex) {
    const Ticket end = draw_ticket();
    Ticket visited = 0;
    while (const Member member = next_unsettled(visited, end)) visit(*member);
  }

  Ticket draw_ticket() TPE_EXCLUDES(mutex) {
    const Lock lock(mutex);
    return ++latest_ticket;
  }

  Member next_unsettled(Ticket& visited, Ticket end) TPE_EXCLUDES(mutex) {
    const Lock lock(mutex);
    const auto next = unsettled.upper_bound(visited);
    if (next == unsettled.end() || next->first > end) return nullptr;
    visited = next->first;
    return next->second;
  }

  std::size_t unsettled_count() TPE_EXCLUDES(mutex) {
    const Lock lock(mutex);
    return unsettled.size();
  }

  Mutex mutex;
  Ticket latest_ticket TPE_GUARDED_BY(mutex) = 0;
  ByTicket unsettled TPE_GUARDED_BY(mutex);
  ByTicket settled TPE_GUARDED_BY(mutex);
  Atomic<bool> is_closing{false};
  Signal changed;
};

// One future's place in the group. A task can settle before its execute returns, and that execute can still throw, so
// the future is handed out only when both are over.
class FutureGroup::Membership final : public SettleListener {
 public:
  explicit Membership(std::shared_ptr<Members> members) : members_(std::move(members)) {}

  // From here on, other threads may cancel the future.
  void join(const Member& future) {
    const Lock lock(members_->mutex);
    entry_ = members_->unsettled.emplace(++members_->latest_ticket, future).first;
  }

  void on_settled() noexcept override { count_down(); }
  void on_submitted() noexcept { count_down(); }

  void on_refused() noexcept {
    {
      const Lock lock(members_->mutex);
      members_->unsettled.erase(entry_);
    }
    members_->changed.notify_all();
  }

 private:
  void count_down() noexcept {
    {
      const Lock lock(members_->mutex);
      if (--awaited_ > 0) return;
      auto node = members_->unsettled.extract(entry_);
      node.key() = ++members_->latest_ticket;
      members_->settled.insert(std::move(node));
    }
    members_->changed.notify_all();
  }

  const std::shared_ptr<Members> members_;
  Members::ByTicket::iterator entry_;
  int awaited_ = 2;  // under the members' mutex
};

FutureGroup::FutureGroup(Untaken untaken) : untaken_(untaken), members_(std::make_shared<Members>()) {}

FutureGroup::~FutureGroup() {
  members_->is_closing.store(true);
  cancel_all(true);
  members_->changed.await([this] { return members_->unsettled_count() == 0; });
  Deadline now{Duration()};
  while (const Member member = take_settled(now)) {
    if (untaken_ == Untaken::discard) member->discard_outcome();
  }
}

void FutureGroup::submit(ThreadPoolExecutor& pool, const Member& future, Priority priority) {
  const auto membership = std::make_shared<Membership>(members_);
  future->set_listener(membership);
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

FutureGroup::Member FutureGroup::take_settled(Deadline& deadline) {
  Members& members = *members_;
  Member taken;
  const auto took_one_or_none_left = [&] {
    const Lock lock(members.mutex);
    if (members.settled.empty()) return members.unsettled.empty();
    taken = std::move(members.settled.extract(members.settled.begin()).mapped());
    return true;
  };
  members.changed.await(took_one_or_none_left, deadline, OnInterrupt::throw_interrupted);
  return taken;
}

std::size_t FutureGroup::size() const {
  const Lock lock(members_->mutex);
  return members_->unsettled.size() + members_->settled.size();
}

// Interrupts come second, so that a worker they free cannot start a task that we are about to cancel.
void FutureGroup::cancel_all(bool interrupt_if_running) {
  const std::shared_ptr<Members> members = members_;  // a waiter that we wake may destroy the group
  members->for_each_unsettled([](FutureCore& future) { future.cancel(false); });
  if (interrupt_if_running) members->for_each_unsettled([](FutureCore& future) { future.abandon(); });
}

}  // namespace tpe::detail
