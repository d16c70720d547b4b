#pragma once

#include "tpe/detail/queue/work_queue.h"
#include "tpe/detail/sync/waiter_list.h"

namespace TPE_NAMESPACE::detail {

// How workers wait on any queue that stores tasks.
//
// Waking a thread costs more than many a task, so at most one idle worker is up at a time: the scout. A worker becomes
// the scout by volunteering, to spin for a moment before it sleeps, or by being woken. While there is a scout, offers
// wake nobody. The price is one duty: a scout that stands down must look at the queue afterwards, and if it will not
// take what it sees there, wake a successor. So a task never waits beside a sleeping worker unless a scout is coming.
class BufferedQueue : public WorkQueue {
 public:
  using WorkQueue::WorkQueue;

  Task extract_next() override;

 protected:
  bool do_offer(Task& task) override;
  bool do_take(WorkerId worker, Run& run, Duration timeout, Task& task) override;

  // Neither may touch shared state after the access that makes its effect visible: the caller reports it.
  virtual bool push(Task& task) = 0;
  virtual bool pop(Task& task) = 0;  // into an empty task

  // Called before a worker sleeps.
  virtual void release_spare_memory() {}

 private:
  struct Sleeper {
    Run& run;
    Atomic<bool> made_scout{false};
    Sleeper* newer = nullptr;
    Sleeper* older = nullptr;
  };

  bool pop_for(WorkerId worker, Task& task);
  TPE_OUT_OF_LINE bool wait_for_task(WorkerId worker, Run& run, Duration timeout, Task& task);
  bool sleep(Run& run, Deadline& deadline, bool is_scout) TPE_EXCLUDES(sleepers_lock_);
  bool try_claim_scout();
  void ensure_scout() TPE_EXCLUDES(sleepers_lock_);
  TPE_OUT_OF_LINE void wake_scout() TPE_EXCLUDES(sleepers_lock_);
  void remove_sleeper(Sleeper& sleeper) TPE_REQUIRES(sleepers_lock_);

  alignas(platform::cache_line) Atomic<bool> has_sleepers_{false};
  Atomic<bool> has_scout_{false};

  Mutex sleepers_lock_;
  WaiterList<Sleeper> sleepers_ TPE_GUARDED_BY(sleepers_lock_);
};

}  // namespace TPE_NAMESPACE::detail
