#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "src/engine/simulation.h"
#include "src/judge/pool_judge.h"
#include "src/scenario/claims.h"
#include "tpe/tpe.h"

namespace tpe::audit {

struct Watch {
  Tally* tally = nullptr;
  const Claim* claim = nullptr;  // stop when this breaks
  bool record = false;           // keep a History
};

using detail::platform::simulation;
using model::Fate;

// Follows a run beside the checker, for rules that the model cannot judge from events alone.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual void on_event(const model::Event& /*event*/) {}  // before the model takes its step
  virtual void on_time_out(engine::ThreadIndex /*thread*/) {}
  virtual void on_join(engine::ThreadIndex /*thread*/) {}
  virtual void on_rest() {}
};

// The judge of a simulated pool. It halts the simulation at the first violation.
class Checker : public Judge, public detail::platform::PoolObserver {
 public:
  Checker(const model::Config& config, const Watch& watch)
      : Judge(config, {.tally = watch.tally, .keeps_history = watch.record, .follows_fates = true}),
        claim_(watch.claim) {}

  void add(Listener& listener) { listeners_.push_back(&listener); }

  // The pool's thread factory, so that the checker knows which threads are workers.
  ThreadFactory thread_factory();
  [[nodiscard]] const std::vector<engine::ThreadIndex>& worker_threads() const { return worker_threads_; }
  [[nodiscard]] bool is_worker_thread(engine::ThreadIndex thread) const;
  [[nodiscard]] int live_worker_threads() const;

  // Events name tasks by the library's ids, and the model by the caller's. For a task that the library will create,
  // `expect_task` says what the next unknown one on this thread is; the latest expectation is met first.
  void name_task(TaskId id, model::Id task);
  void expect_task(model::Id task);
  void stop_expecting(model::Id task);
  model::Id model_id_of(TaskId id) { return task_for(detail::TaskAccess::number(id)); }

  using Judge::note;
  void note(std::string text) { note(simulation().current_thread(), std::move(text)); }

  [[nodiscard]] bool has_broken_claim() const { return has_broken_claim_; }

 private:
  void on_event(const detail::event::Any& event) override;
  void on_join(engine::ThreadIndex thread) override;
  void on_fault(const engine::Option& option) override;
  void on_rest(bool time_outs_pending) override;
  void on_livelock() override;
  void on_crash(int signal) override;
  engine::Fingerprint fingerprint() override { return state_fingerprint(); }
  void before_step(const model::Event& event) override;
  void on_violation() override { simulation().halt(); }

  model::Id task_for(std::uint64_t number);
  model::Id worker_for(std::uint64_t number);

  const Claim* const claim_;
  const detail::Pool* pool_ = nullptr;
  std::vector<Listener*> listeners_;

  std::vector<std::pair<std::uint64_t, model::Id>> tasks_;
  std::vector<std::pair<engine::ThreadIndex, model::Id>> expected_tasks_;
  std::vector<std::uint64_t> workers_;
  std::vector<engine::ThreadIndex> worker_threads_;
  bool has_broken_claim_ = false;
};

}  // namespace tpe::audit
