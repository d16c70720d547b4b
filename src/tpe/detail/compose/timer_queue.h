#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <utility>

#include "tpe/detail/compose/pool_ref.h"
#include "tpe/detail/compose/timer_heap.h"
#include "tpe/detail/platform/library.h"
#include "tpe/detail/task/run.h"

namespace TPE_NAMESPACE::detail {

// A Scheduler's timers and its thread. A series keeps its entry while a run is with the pool, with a deadline that
// never comes. So its runs cannot overlap, and arming it again needs no memory.
class TimerQueue : public std::enable_shared_from_this<TimerQueue> {
 public:
  // A time limit's cancel sets off user code, which must not hold up the next limit. So it rings on another thread.
  enum class Rings : bool { here, elsewhere };

  TimerQueue(PoolRef target, Rings rings) : pool(std::move(target)), heritage(pool.heritage()), rings_(rings) {
    run_.stop_thread_with(run_);
  }

  // Returns false once it is closed.
  bool add(std::shared_ptr<Alarm> timer, TimePoint due) TPE_EXCLUDES(mutex_);

  // Returns false if the series has been removed meanwhile.
  bool rearm(Alarm& timer, TimePoint due) noexcept TPE_EXCLUDES(mutex_);

  // Returns whether it was waiting for its time.
  bool remove(Alarm& timer) noexcept TPE_EXCLUDES(mutex_);

  [[nodiscard]] std::size_t size() const TPE_EXCLUDES(mutex_);

  // Cancels every timer, and joins every thread but the caller.
  void close() noexcept TPE_EXCLUDES(mutex_);

  const PoolRef pool;
  const Heritage heritage;

 private:
  void start_thread() TPE_REQUIRES(mutex_);
  void serve() TPE_EXCLUDES(mutex_);
  void sleep_towards(TimePoint due, TimePoint now);
  bool leave_to_ringers(TimePoint now) noexcept TPE_REQUIRES(mutex_);
  void ring_what_is_due() TPE_EXCLUDES(mutex_);
  std::shared_ptr<Alarm> take_due(TimePoint now) TPE_REQUIRES(mutex_);
  bool would_oversleep(TimePoint due) TPE_REQUIRES(mutex_);
  std::shared_ptr<Alarm> any_timer() TPE_EXCLUDES(mutex_);

  const Origin origin_{};
  const Rings rings_;
  Parker parker_;
  Run run_{nullptr};  // the thread's, so that `close` can interrupt a policy that waits for room

  mutable BriefMutex mutex_;
  TimerHeap heap_ TPE_GUARDED_BY(mutex_);
  TimePoint wakes_at_ TPE_GUARDED_BY(mutex_) = TimePoint::min();  // the least while the thread is awake
  bool is_closed_ TPE_GUARDED_BY(mutex_) = false;
  platform::Thread thread_ TPE_GUARDED_BY(mutex_);
  std::list<platform::Thread> ringers_ TPE_GUARDED_BY(mutex_);
  int active_ringers_ TPE_GUARDED_BY(mutex_) = 0;
  TimePoint ringers_are_stuck_at_ TPE_GUARDED_BY(mutex_);  // unless one takes another alarm before
};

}  // namespace TPE_NAMESPACE::detail
