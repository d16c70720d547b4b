// Construction, live reconfiguration and the pool's figures.
#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>

#include "tpe/detail/pool/pool.h"

namespace tpe::detail {
namespace {

template <class T>
T required(T value, const char* option) {
  if (!value) throw std::invalid_argument(std::string("tpe: ") + option + " must not be empty");
  return value;
}

template <class Function>
std::shared_ptr<const Function> shared(Function function, const char* option) {
  return std::make_shared<const Function>(required(std::move(function), option));
}

// Waking a worker restarts its keep-alive, so it is done only for a change that might send it away sooner.
bool lets_workers_go(const Settings& before, const Settings& after) {
  return after.sizes.kept_when_idle() < before.sizes.kept_when_idle() || after.sizes.maximum < before.sizes.maximum ||
         after.keep_alive < before.keep_alive;
}

}  // namespace

Pool::Pool(Options options) : Pool(options, settings_from(options)) {}

Pool::Pool(Options& options, const Settings& settings)
    : queue_(required(std::move(options.queue.queue_), "queue")),
      before_execute_(std::move(options.before_execute)),
      after_execute_(std::move(options.after_execute)),
      terminated_(std::move(options.terminated)),
      on_error_(std::move(options.on_error)),
      sizes_(settings.sizes),
      keep_alive_(settings.keep_alive),
      thread_factory_(shared(std::move(options.thread_factory), "thread_factory")),
      rejection_policy_(shared(std::move(options.rejection_policy), "rejection_policy")) {}

void Pool::reconfigure(const std::function<void(Settings&)>& change) {
  int core_growth = 0;
  {
    const Lock lock(main_lock_);
    const Settings before = settings();
    Settings after = before;
    change(after);
    validate(after);
    keep_alive_.store(after.keep_alive);
    sizes_.store(after.sizes);
    report({.effect = Effect::reconfigure});
    if (lets_workers_go(before, after)) interrupt_idle_workers();
    core_growth = after.sizes.core - before.sizes.core;
  }
  if (core_growth > 0) start_workers_for_queued_tasks(core_growth);
  queue_->room().notify_all();
}

void Pool::start_workers_for_queued_tasks(int at_most) {
  std::size_t wanted = std::min(static_cast<std::size_t>(at_most), queue_->size());
  while (wanted-- > 0 && !queue_->empty() && prestart_core_thread()) {
  }
}

bool Pool::prestart_core_thread() {
  const Spawn spawn = add_helper(Bound::core);
  if (spawn.failed() && !has_orphans()) report_spawn_failure("the pool stays below its core size", spawn);
  announce_orphans(spawn);
  return spawn.added();
}

// In both setters the old value is user code, so it is destroyed after the lock is released.
void Pool::set_thread_factory(ThreadFactory factory) {
  auto replacement = shared(std::move(factory), "thread_factory");
  const Lock lock(main_lock_);
  thread_factory_.swap(replacement);
}

void Pool::set_rejection_policy(RejectionPolicy policy) {
  auto replacement = shared(std::move(policy), "rejection_policy");
  const Lock lock(policy_lock_);
  rejection_policy_.swap(replacement);
}

Stats Pool::stats() const {
  const auto is_active = [](const auto& worker) { return worker->lock.is_held_by_task(); };
  const Lock lock(main_lock_);
  Stats stats;
  stats.run_state = ctl_.load().state();
  // A terminated pool has no workers, though the last may still be on the list.
  stats.pool_size = stats.run_state >= RunState::tidying ? 0 : static_cast<int>(workers_.size());
  stats.active_count = static_cast<int>(std::ranges::count_if(workers_, is_active));
  stats.largest_pool_size = static_cast<int>(largest_pool_size_);
  stats.queue_size = queue_->size();
  stats.completed_task_count = completed_count();
  stats.task_count = accepted_count() - released_count_;
  const Lock policy(policy_lock_);
  stats.rejected_count = rejected_count_;
  return stats;
}

std::uint64_t Pool::completed_count() const {
  std::uint64_t count = completed_by_retired_;
  for (const auto& worker : workers_) count += worker->lock.completed_tasks();
  return count;
}

std::uint64_t Pool::accepted_count() const { return first_task_count_ + queue_->accepted_count(); }

}  // namespace tpe::detail
