#include "tests/spec/tie/probe.h"

#include "tpe/detail/queue/fifo_queue.h"
#include "tpe/detail/queue/locked_queue.h"

namespace tpe::tie {

using namespace detail;

Probe::Probe(const Pool& pool)
    : pool_(&pool),
      buffered_(dynamic_cast<const BufferedQueue*>(pool.queue_.get())),
      stealing_(dynamic_cast<const StealingQueue*>(buffered_)) {
  parts_ = {{&pool.ctl_.word_, Part::ctl},
            {&pool.workers_.main_lock, Part::main_lock},
            {&pool.is_draining_, Part::is_draining}};
  if (const auto* fifo = dynamic_cast<const FifoQueue*>(buffered_)) {
    parts_.emplace_back(&fifo->pushed_, Part::queue_size);
    parts_.emplace_back(&fifo->popped_, Part::queue_pops);
  }
  if (const auto* locked = dynamic_cast<const LockedQueue*>(buffered_)) {
    parts_.emplace_back(&locked->size_, Part::queue_size);
  }
  if (stealing_ != nullptr) {
    parts_.emplace_back(&stealing_->newest_lane_, Part::queue_pops);
    parts_.emplace_back(&stealing_->lanes_lock_, Part::lanes_lock);
    parts_.emplace_back(&stealing_->outside_.mutex, Part::last_lanes_mutex);
    add_newest_lane();
  }
  if (buffered_ != nullptr) {
    parts_.emplace_back(&buffered_->has_scout_, Part::has_scout);
    parts_.emplace_back(&buffered_->has_sleepers_, Part::has_sleepers);
    parts_.emplace_back(&buffered_->sleepers_lock_, Part::sleepers_lock);
  }
  if (pool.admission_.grows_by_itself()) {
    const Admissions& admissions = pool.server_->admissions_;
    parts_.insert(parts_.end(), {{&pool.sizes_.word_, Part::sizes},
                                 {&pool.queue_capacity_, Part::capacity},
                                 {&admissions.admitted_, Part::admitted},
                                 {&admissions.discharged_as_last_read_, Part::last_read},
                                 {&admissions.discharged_, Part::discharged},
                                 {&admissions.relieved_, Part::relieved}});
  }
}

void Probe::follow_write_to(const void* object) {
  if (stealing_ != nullptr && object == &stealing_->newest_lane_) add_newest_lane();
}

void Probe::add_newest_lane() {
  const Lane* const lane = stealing_->newest_lane_.value_;
  parts_.insert(parts_.end(), {{&lane->pushed_.value_, Part::queue_pops}, {&lane->popped_.value_, Part::queue_pops}});
}

Part Probe::part_at(const void* object, const Worker* own) const {
  for (const auto& [address, part] : parts_) {
    if (address == object) return part;
  }
  return own != nullptr && object == &own->run.mark_ ? Part::own_flag : Part::other;
}

int Probe::queue_size() const { return static_cast<int>(pool_->queue_->size()); }
bool Probe::is_queue_being_swept() const { return stealing_ != nullptr && !stealing_->lanes_lock_.state_.is_free; }
bool Probe::has_scout() const { return buffered_->has_scout_.load(); }
bool Probe::has_sleepers() const { return buffered_->has_sleepers_.load(); }
bool Probe::is_flag_down(const Worker& worker) { return worker.run.mark_.load() == Run::Mark::none; }

Counters Probe::counters() const {
  const Admissions& admissions = pool_->server_->admissions_;
  return {admissions.admitted_.load(), admissions.discharged_as_last_read_.load(), admissions.discharged_.load(),
          admissions.relieved_.load()};
}

// No other thread runs meanwhile, so these two need no lock.
// NOLINTBEGIN(clang-diagnostic-thread-safety-*)
const Run* Probe::newest_sleeper() const {
  const auto* sleeper = buffered_->sleepers_.newest();
  return sleeper == nullptr ? nullptr : &sleeper->run;
}

bool Probe::has_first_task(WorkerId worker) const {
  return static_cast<bool>(pool_->workers_.workers_.at(worker)->first_task);
}
// NOLINTEND(clang-diagnostic-thread-safety-*)

}  // namespace tpe::tie
