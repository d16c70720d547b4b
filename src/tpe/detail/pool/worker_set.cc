#include "tpe/detail/pool/worker_set.h"

#include <algorithm>
#include <utility>

namespace TPE_NAMESPACE::detail {
namespace {

void interrupt_if_idle(Worker& worker) {
  if (!worker.lock.try_lock(WorkerLock::Holder::interrupter)) return;
  worker.interrupt();
  worker.lock.unlock();
}

}  // namespace

void WorkerSet::add(Worker& worker) {
  report(event::Register{worker.id});
  worker.entry.key() = worker.id;
  workers_.insert(std::move(worker.entry));
  largest_size_ = std::max(largest_size_, workers_.size());
  if (worker.first_task) ++first_tasks_;
}

void WorkerSet::remove(Worker& worker) {
  const Lock lock(main_lock);
  completed_by_former_workers_ += worker.lock.completed_tasks();
  removed_by_former_workers_ += worker.removed_tasks.exchange(0);
  worker.entry = workers_.extract(worker.id);
  report(event::Deregister{worker.id});
}

// JDK: interruptWorkers.
void WorkerSet::interrupt_all() {
  for (const auto& [id, worker] : workers_) {
    worker->stop.raise_flag();
    worker->interrupt();
  }
}

// JDK: interruptIdleWorkers.
void WorkerSet::interrupt_idle() {
  for (const auto& [id, worker] : workers_) interrupt_if_idle(*worker);
}

// JDK: interruptIdleWorkers(ONLY_ONE).
void WorkerSet::interrupt_one_if_idle() {
  const Lock lock(main_lock);
  if (!workers_.empty()) interrupt_if_idle(*workers_.begin()->second);
}

// One at a time, since a copy of the set would need memory.
void WorkerSet::stop_all_tokens() {
  WorkerId visited = 0;
  while (const std::shared_ptr<Worker> worker = next_after(visited)) {
    worker->run.request_stop();
    worker->stop.request_stop();
  }
}

std::shared_ptr<Worker> WorkerSet::next_after(WorkerId& id) {
  const Lock lock(main_lock);
  const auto next = workers_.upper_bound(id);
  if (next == workers_.end()) return nullptr;
  id = next->first;
  return next->second->shared_from_this();
}

WorkerSet::Totals WorkerSet::totals() const {
  const Lock lock(main_lock);
  Totals totals{completed_by_former_workers_, removed_by_former_workers_, first_tasks_};
  for (const auto& [id, worker] : workers_) {
    totals.completed_tasks += worker->lock.completed_tasks();
    totals.removed_tasks += worker->removed_tasks.load();
  }
  return totals;
}

void WorkerSet::fill_in(Stats& stats) const {
  const auto is_active = [](const auto& entry) { return entry.second->lock.is_held_by_task(); };
  const Lock lock(main_lock);
  stats.pool_size = static_cast<int>(workers_.size());
  stats.active_count = static_cast<int>(std::ranges::count_if(workers_, is_active));
  stats.largest_pool_size = static_cast<int>(largest_size_);
}

}  // namespace TPE_NAMESPACE::detail
