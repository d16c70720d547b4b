// Tells what each thread of a threads_first pool does, in the words of growth.py, until the pool reaches STOP.
#pragma once

#include <cstdint>
#include <map>

#include "tests/spec/tie/follower.h"
#include "tests/spec/tie/probe.h"

namespace tpe::tie {

class GrowthWitness {
 public:
  using Workers = std::map<detail::WorkerId, ThreadNumber>;

  // `workers` must know of a worker by the time this is told of its registration.
  GrowthWitness(Follower& follower, const Probe& probe, const Workers& workers);

  void on_access(ThreadNumber thread, Part part, detail::platform::Tap::Use use);
  void on_event(ThreadNumber thread, const detail::event::Any& any);
  void on_worker_gone(ThreadNumber worker) { mention(Access::be_outside, worker); }
  void on_rest() { mention(Access::come_to_rest, 0); }

 private:
  void on(ThreadNumber thread, const detail::event::Call& call);
  void on(ThreadNumber thread, const detail::event::Return& end);
  void on(ThreadNumber thread, const detail::event::Register& event);
  void on(ThreadNumber thread, const detail::event::GiveBack& event);
  void on(ThreadNumber thread, const detail::event::RollBack& event);
  void on(ThreadNumber thread, const detail::event::Reserve& /*event*/) { tell(Access::reserve, thread); }
  void on(ThreadNumber thread, const detail::event::Retire& /*event*/) { tell(Access::lower_count, thread); }
  void on(ThreadNumber thread, const detail::event::Enqueue& /*event*/) { tell(Access::enqueue, thread); }
  void on(ThreadNumber thread, const detail::event::Dequeue& /*event*/) { tell(Access::dequeue, thread); }
  void on(ThreadNumber thread, const detail::event::Withdraw& /*event*/) { tell(Access::withdraw, thread); }
  void on(ThreadNumber thread, const detail::event::Drop& /*event*/) { mention(Access::remove, thread); }
  void on(ThreadNumber /*thread*/, const detail::event::Advance& event) { is_over_ |= event.state >= RunState::stop; }
  void on(ThreadNumber /*thread*/, const detail::event::Tidy& /*event*/) { is_over_ = true; }
  void on(ThreadNumber /*thread*/, const auto& /*event*/) {}

  void on_read(ThreadNumber thread, Part part);
  void follow_maximum(ThreadNumber thread, Access rise);

  // `tell` adds the real values. A read changes none, and tasks that leave together are mentioned one by one.
  void tell(Access access, ThreadNumber thread, ThreadNumber other = nobody);
  void mention(Access access, ThreadNumber thread);

  Follower& follower_;
  const Probe& probe_;
  const Workers& workers_;
  int maximum_ = 0;
  std::uint64_t relieved_ = 0;
  bool is_over_ = false;
};

}  // namespace tpe::tie
