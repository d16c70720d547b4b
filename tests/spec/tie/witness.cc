#include "tests/spec/tie/witness.h"

#include <algorithm>
#include <utility>
#include <variant>

namespace tpe::tie {
namespace {

namespace event = detail::event;
using detail::Operation;

const detail::Worker* own_worker() { return detail::platform::thread_locals().worker; }

}  // namespace

Witness::Witness(Follower& pool, Follower& wake_up, Follower& growth, Follower& saturation)
    : pool_(pool), wake_up_(wake_up), growth_follower_(growth), saturation_follower_(saturation) {
  installed = this;
}
Witness::~Witness() { installed = nullptr; }

void Witness::finish() const {
  if (saturation_) saturation_->replay(saturation_follower_);
}

// ---- Accesses ----

void Witness::on_access(const void* object, Use use) {
  if (!probe_) return;
  find_current_actor();
  if (use == Use::write) probe_->follow_write_to(object);
  const Part part = probe_->part_at(object, own_worker());
  actor().is_midway_through_a_look = part == Part::queue_pops && use == Use::read;
  if (growth_) growth_->on_access(current_, part, use);
  if (saturation_) saturation_->on_access(current_, part, use);
  switch (part) {
    case Part::ctl: return on_ctl(use);
    case Part::is_draining:
      if (use != Use::read) tell_pool(Access::set_draining);
      return;
    case Part::queue_size:
    case Part::queue_pops:
      if (use == Use::read) note_look(current_);
      return;
    case Part::lanes_lock:  // the only sign of a purge that finds nothing
      if (use == Use::lock && !actor().holds_main_lock) tell_pool(Access::lock_lanes);
      return;
    case Part::last_lanes_mutex:  // a drain now holds them all, and sees what they hold without reading a counter
      if (use == Use::lock && actor().holds_main_lock) note_look(current_);
      return;
    case Part::has_scout: return on_scout_flag(use);
    case Part::has_sleepers: return tell_wake_up(use == Use::read ? Access::read_sleepers : Access::write_sleepers);
    case Part::sleepers_lock: return tell_wake_up(use == Use::lock ? Access::lock : Access::unlock);
    case Part::own_flag: return on_own_flag(*own_worker(), use);
    case Part::main_lock: actor().holds_main_lock = use == Use::lock; [[fallthrough]];
    default:
      if (actor().holds_main_lock && use != Use::unlock) pool_.see({Access::look_at_workers, current_});
  }
}

void Witness::on_ctl(Use use) {
  actor().last_use_of_ctl = use;
  if (use == Use::add) return;  // the event that follows says why the count was lowered
  tell_pool(use == Use::read        ? Access::read_ctl
            : use == Use::win_swap  ? Access::swap
            : use == Use::lose_swap ? Access::lose_swap
                                    : Access::store_ctl);

  // A synchronous queue is always empty, and says so with no access.
  if (!probe_->is_queue_buffered()) note_look(current_);
}

void Witness::on_scout_flag(Use use) {
  if (use == Use::read) return tell_wake_up(Access::read_scout);
  const detail::Run* sleeper = probe_->newest_sleeper();
  if (sleeper == nullptr) return tell_wake_up(Access::write_scout);
  tell_wake_up(Access::write_scout, small(std::ranges::find(actors_, sleeper, &Actor::run) - actors_.begin()));
}

void Witness::on_own_flag(const detail::Worker& worker, Use use) {
  const bool is_down = Probe::is_flag_down(worker);
  if (is_down) pool_.see({use == Use::write ? Access::clear_flag : Access::find_flag_down, current_});
  if (is_down && use == Use::write) wake_up_.see({Access::be_outside, current_});
  if (use == Use::read) wake_up_.see({Access::read_flag, current_});
}

void Witness::note_look(ThreadNumber looker) {
  const Sighting look{Access::look_at_queue, looker};
  pool_.see(look);
  if (probe_->is_queue_buffered()) wake_up_.see(look);
}

// ---- Events ----

void Witness::on_event(const event::Any& any) {
  if (const auto* creation = std::get_if<event::Create>(&any)) {
    probe_.emplace(*creation->pool);
    if (creation->threads_first) {
      growth_.emplace(growth_follower_, *probe_, workers_);
      saturation_.emplace(*probe_, creation->queue);
    }
    return;
  }
  find_current_actor();
  std::visit([this](const auto& specific) { on(specific); }, any);
  if (growth_) growth_->on_event(current_, any);
  if (saturation_) saturation_->on_event(current_, any);
}

void Witness::on(const event::Call& call) {
  // Its caller may have owed that helper since an earlier step, so what it had to do must stay in view.
  if (call.operation == Operation::add_helper) return tell_pool(Access::call_add_helper);
  if (call.operation == Operation::execute && actor().is_giving_back) return;
  tell_pool(Access::begin_call);
  if (call.operation == Operation::execute) tell_pool(Access::call_execute);
  if (call.operation == Operation::shutdown) tell_pool(Access::call_shutdown);
  if (call.operation == Operation::shutdown_now) tell_pool(Access::call_shutdown_now);
}

void Witness::on(const event::Return& end) {
  if (end.operation == Operation::add_helper) return;
  if (end.operation == Operation::execute && std::exchange(actor().is_giving_back, false)) return;
  tell_pool(Access::end_call);
}

void Witness::on(const event::Register& event) {
  const bool stays_on = own_worker() != nullptr && own_worker()->id == event.worker;
  const ThreadNumber worker = workers_[event.worker] = stays_on ? current_ : new_actor();
  tell_pool(Access::register_worker, worker);
}

void Witness::on(const event::RollBack& event) {
  tell_pool(event.had_no_thread ? Access::lower_count_after_failure : Access::lower_count);
}

void Witness::on(const event::Retire& /*event*/) {
  if (actor().last_use_of_ctl != Use::win_swap) tell_pool(Access::lower_count);
}

void Witness::on(const event::GiveBack& event) {
  actor().is_giving_back = probe_->has_first_task(event.worker);
  tell_pool(Access::give_back, workers_.at(event.worker));
}

void Witness::on(const event::Enqueue& event) {
  actor().last_queued = event.task;
  tell_pool(Access::enqueue);
  tell_wake_up(Access::push);

  // A look of several reads says no if a task was there at any moment between them. This is that moment.
  for (std::size_t i = 0; i < actors_.size(); ++i) {
    if (actors_[i].is_midway_through_a_look) note_look(small(i));
  }
}

void Witness::on(const event::Dequeue& event) {
  tell_pool(Access::dequeue, submitter_of(event.task));
  tell_wake_up(Access::pop);
}

void Witness::on(const event::Withdraw& /*event*/) {
  tell_pool(Access::withdraw);
  tell_wake_up(Access::remove);
}

// A drain holds the queue's lock, so it knows when it has taken the last task.
void Witness::on(const event::Drain& event) {
  note_removal(event.task);
  note_look(current_);
}

void Witness::note_removal(detail::TaskNumber task) {
  tell_pool(Access::remove, submitter_of(task));
  tell_wake_up(Access::remove);
}

void Witness::on_rest() {
  has_seen_rest_ = true;
  pool_.see({Access::come_to_rest});
  wake_up_.see({Access::come_to_rest});
  if (growth_) growth_->on_rest();
  if (saturation_) saturation_->on_rest();
}

// ---- Who acts ----

void Witness::find_current_actor() {
  const engine::ThreadIndex index = engine::Simulation::get().current_thread();
  threads_.resize(std::max(threads_.size(), index + 1));
  RealThread& thread = threads_[index];
  if (const detail::Worker* worker = own_worker()) {
    if (thread.as_worker == nobody) thread.as_worker = workers_.at(worker->id);
    current_ = thread.as_worker;
    actor().run = &worker->run;
    return;
  }
  if (const ThreadNumber former = std::exchange(thread.as_worker, nobody); former != nobody) {
    actors_[former] = {};
    pool_.see({Access::be_outside, former});
    wake_up_.see({Access::be_outside, former});
    if (growth_) growth_->on_worker_gone(former);
  }
  if (thread.as_itself == nobody) thread.as_itself = new_actor();
  current_ = thread.as_itself;
}

ThreadNumber Witness::new_actor() {
  actors_.emplace_back();
  return small(actors_.size() - 1);
}

ThreadNumber Witness::submitter_of(detail::TaskNumber task) const {
  const auto found = std::ranges::find(actors_, task, &Actor::last_queued);
  return found == actors_.end() ? nobody : small(found - actors_.begin());
}

// ---- Telling ----

// Tasks may leave several at a time, and are told one by one.
std::int8_t Witness::queue_size_after(Access access) const {
  return access == Access::remove || probe_->is_queue_being_swept() ? unknown : small(probe_->queue_size());
}

void Witness::tell_pool(Access access, ThreadNumber other) {
  const detail::Ctl ctl = probe_->ctl();
  pool_.see({access,
             current_,
             other,
             {small(static_cast<int>(ctl.state())), within_reach(ctl.count()), queue_size_after(access)}});
}

void Witness::tell_wake_up(Access access, ThreadNumber other) {
  if (!probe_->is_queue_buffered()) return;
  const auto bit = [](bool flag) { return small(flag ? 1 : 0); };
  wake_up_.see(
      {access, current_, other, {bit(probe_->has_scout()), bit(probe_->has_sleepers()), queue_size_after(access)}});
}

}  // namespace tpe::tie
