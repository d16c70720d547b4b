#include "tpe/detail/future_group.h"

#include <list>
#include <utility>

#include "tpe/thread_pool_executor.h"

namespace tpe::detail {

// Members move between the lists by splicing, so neither settling nor cancelling can fail for want of memory.
struct FutureGroup::Members {
  using List = std::list<Member>;

  // Visits with no lock held, by rotating the list.
  template <class Visit>
  void for_each_unsettled(Visit visit) TPE_EXCLUDES(mutex) {
    for (std::size_t left = unsettled_count(); left > 0; --left) {
      if (const Member member = rotate()) visit(*member);
    }
  }

  Member rotate() TPE_EXCLUDES(mutex) {
    const Lock lock(mutex);
    if (unsettled.empty()) return nullptr;
    unsettled.splice(unsettled.end(), unsettled, unsettled.begin());
    return unsettled.back();
  }

  std::size_t unsettled_count() TPE_EXCLUDES(mutex) {
    const Lock lock(mutex);
    return unsettled.size();
  }

  Mutex mutex;
  List unsettled TPE_GUARDED_BY(mutex);
  List settled TPE_GUARDED_BY(mutex);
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
    entry_ = members_->unsettled.insert(members_->unsettled.end(), future);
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
      members_->settled.splice(members_->settled.end(), members_->unsettled, entry_);
    }
    members_->changed.notify_all();
  }

  const std::shared_ptr<Members> members_;
  Members::List::iterator entry_;
  int awaited_ = 2;  // under the members' mutex
};

FutureGroup::FutureGroup() : members_(std::make_shared<Members>()) {}

FutureGroup::~FutureGroup() {
  members_->is_closing.store(true);
  cancel_all(true);
  members_->changed.await([this] { return members_->unsettled_count() == 0; });
  Members::List untaken;  // their results are destroyed here, after the lock is released
  const Lock lock(members_->mutex);
  untaken.swap(members_->settled);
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
    future->abandon();  // the policy may have kept the task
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
    taken = std::move(members.settled.front());
    members.settled.pop_front();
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
  members_->for_each_unsettled([](FutureCore& future) { future.cancel(false); });
  if (interrupt_if_running) members_->for_each_unsettled([](FutureCore& future) { future.abandon(); });
}

}  // namespace tpe::detail
