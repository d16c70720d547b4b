#pragma once

#include <cstdint>
#include <memory>

#include "tpe/detail/platform/platform.h"
#include "tpe/detail/pool/worker.h"
#include "tpe/stats.h"

namespace TPE_NAMESPACE::detail {

// The registered workers, and the figures that change with them. JDK: mainLock, workers, largestPoolSize and
// completedTaskCount.
class WorkerSet {
 public:
  struct Totals {
    std::uint64_t completed_tasks;
    std::uint64_t removed_tasks;
    std::uint64_t first_tasks;  // cannot change while the others are read
  };

  // The algorithm also holds it to change the state or the sizes, so that no worker joins in the middle of that.
  alignas(platform::cache_line) mutable Mutex main_lock;

  void add(Worker& worker) TPE_REQUIRES(main_lock);
  void remove(Worker& worker) TPE_EXCLUDES(main_lock);

  void interrupt_all() TPE_REQUIRES(main_lock);
  void interrupt_idle() TPE_REQUIRES(main_lock);
  void interrupt_one_if_idle() TPE_EXCLUDES(main_lock);

  // The second half of interrupt_all. It runs the tasks' stop callbacks, so it comes after the lock is released.
  void stop_all_tokens() TPE_EXCLUDES(main_lock);

  [[nodiscard]] Totals totals() const TPE_EXCLUDES(main_lock);

  // Sets the figures that count workers.
  void fill_in(Stats& stats) const TPE_EXCLUDES(main_lock);

 private:
  std::shared_ptr<Worker> next_after(WorkerId& id) TPE_EXCLUDES(main_lock);

  WorkerMap workers_ TPE_GUARDED_BY(main_lock);
  std::size_t largest_size_ TPE_GUARDED_BY(main_lock) = 0;
  std::uint64_t first_tasks_ TPE_GUARDED_BY(main_lock) = 0;
  std::uint64_t completed_by_former_workers_ TPE_GUARDED_BY(main_lock) = 0;
  std::uint64_t removed_by_former_workers_ TPE_GUARDED_BY(main_lock) = 0;
};

}  // namespace TPE_NAMESPACE::detail
