// Watches one run of a simulated pool, and tells the followers what each thread does, in the proofs' words.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "tests/spec/tie/follower.h"
#include "tests/spec/tie/growth_witness.h"
#include "tests/spec/tie/probe.h"
#include "tests/spec/tie/saturation_witness.h"

namespace tpe::tie {

class Witness final : public detail::platform::Tap {
 public:
  Witness(Follower& pool, Follower& wake_up, Follower& growth, Follower& saturation);
  ~Witness() override;
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;

  [[nodiscard]] bool has_seen_rest() const { return has_seen_rest_; }
  [[nodiscard]] bool has_seen_too_much() const { return saturation_ && saturation_->is_full(); }

  // Call it once the run is over.
  void finish() const;

 private:
  // A worker is in the proofs from its registration, which is before its thread runs. So a worker is an actor of its
  // own, and its thread acts as that one while it runs the worker.
  struct Actor {
    const detail::Run* run = nullptr;  // of a worker whose thread has begun
    detail::TaskNumber last_queued = 0;
    Use last_use_of_ctl = Use::read;
    bool holds_main_lock = false;
    bool is_midway_through_a_look = false;
    bool is_giving_back = false;  // its call of execute is no new one
  };

  struct RealThread {
    ThreadNumber as_itself = nobody;
    ThreadNumber as_worker = nobody;
  };

  void on_access(const void* object, Use use) override;
  void on_event(const detail::event::Any& any) override;
  void on_rest() override;

  void on_ctl(Use use);
  void on_scout_flag(Use use);
  void on_own_flag(const detail::Worker& worker, Use use);

  void on(const detail::event::Call& call);
  void on(const detail::event::Return& end);
  void on(const detail::event::Register& event);
  void on(const detail::event::GiveBack& event);
  void on(const detail::event::Enqueue& event);
  void on(const detail::event::Dequeue& event);
  void on(const detail::event::Withdraw& event);
  void on(const detail::event::Drain& event);
  void on(const detail::event::Drop& event) { note_removal(event.task); }
  void on(const detail::event::RollBack& event);
  void on(const detail::event::Retire& event);
  void on(const detail::event::Reject& /*event*/) { tell_pool(Access::reject); }
  void on(const detail::event::HandOff& event) { tell_pool(Access::hand_off, workers_.at(event.worker)); }
  void on(const detail::event::Interrupt& event) { tell_pool(Access::interrupt, workers_.at(event.worker)); }
  void on(const detail::event::TimeOut& /*event*/) { tell_pool(Access::time_out); }
  void on(const detail::event::Expire& /*event*/) { tell_pool(Access::expire); }
  void on(const detail::event::Deregister& /*event*/) { tell_pool(Access::deregister_worker); }
  void on(const detail::event::Finish& event) {
    tell_pool(event.threw ? Access::throw_from_task : Access::finish_task);
  }
  void on(const auto& /*event*/) {}  // the rest repeat an access that has been told, or are nothing to the proofs

  void note_removal(detail::TaskNumber task);
  void note_look(ThreadNumber looker);

  void find_current_actor();
  ThreadNumber new_actor();
  Actor& actor() { return actors_[current_]; }
  [[nodiscard]] ThreadNumber submitter_of(detail::TaskNumber task) const;
  [[nodiscard]] std::int8_t queue_size_after(Access access) const;
  void tell_pool(Access access, ThreadNumber other = nobody);
  void tell_wake_up(Access access, ThreadNumber other = nobody);

  Follower& pool_;
  Follower& wake_up_;
  std::optional<Probe> probe_;

  // These have witnesses of their own, and only under threads_first.
  Follower& growth_follower_;
  Follower& saturation_follower_;
  std::optional<GrowthWitness> growth_;
  std::optional<SaturationWitness> saturation_;

  std::vector<Actor> actors_;
  std::vector<RealThread> threads_;
  std::map<detail::WorkerId, ThreadNumber> workers_;
  ThreadNumber current_ = nobody;
  bool has_seen_rest_ = false;
};

}  // namespace tpe::tie
