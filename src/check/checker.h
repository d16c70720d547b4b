#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "src/check/claims.h"
#include "src/check/history.h"
#include "src/check/pool_judge.h"
#include "src/sim/simulation.h"
#include "tpe/tpe.h"

namespace tpe::audit {

// How often each property was put to the test, and each kind of event occurred.
struct Tally {
  std::array<std::uint64_t, model::property_names.size()> properties{};
  std::array<std::uint64_t, model::kind_names.size()> events{};

  Tally& operator+=(const Tally& other);
  [[nodiscard]] std::vector<model::Property> untested_properties() const;
};

struct Watch {
  Tally* tally = nullptr;
  const Claim* claim = nullptr;  // stop when this breaks
  bool record = false;           // keep a History
};

// Where a task is, according to the events.
enum class Fate { unsubmitted, queued, running, ran, rejected, drained, dropped };

// Follows a run beside the checker, for rules that the model cannot judge from events alone.
class Listener {
 public:
  virtual ~Listener() = default;
  virtual void on_event(const model::Event& /*event*/) {}  // before the model takes its step
  virtual void on_time_out(sim::ThreadIndex /*thread*/) {}
  virtual void on_join(sim::ThreadIndex /*thread*/) {}
  virtual void on_rest() {}
};

// Has a PoolJudge look at every event of a simulated pool, and at every rest. It halts the simulation at the first
// violation.
class Checker : public detail::platform::PoolObserver {
 public:
  Checker(const model::Config& config, const Watch& watch) : watch_(watch), judge_(config) {}

  void add(Listener& listener) { listeners_.push_back(&listener); }

  // The pool's thread factory, so that the checker knows which threads are workers.
  ThreadFactory thread_factory();
  [[nodiscard]] const std::vector<sim::ThreadIndex>& worker_threads() const { return worker_threads_; }
  [[nodiscard]] bool is_worker_thread(sim::ThreadIndex thread) const;
  [[nodiscard]] int live_worker_threads() const;

  // Events name tasks by the library's ids, and the model by the caller's. For a task that the library will create,
  // `expect_task` says what the next unknown one on this thread is; the latest expectation is met first.
  void name_task(TaskId id, model::Id task);
  void expect_task(model::Id task);
  void stop_expecting(model::Id task);
  model::Id model_id_of(TaskId id) { return task_for(detail::TaskAccess::number(id)); }

  // As in model::Verdict.
  void uphold(bool holds, model::Property property, std::string_view rule);
  void require(bool holds, model::Property property, std::string_view rule) { require_if(true, holds, property, rule); }
  void require_if(bool premise, bool holds, model::Property property, std::string_view rule);

  void note(std::string text) { note(sim::Simulation::get().current_thread(), std::move(text)); }
  void note(sim::ThreadIndex thread, std::string text);
  void name_thread(sim::ThreadIndex thread, std::string name);

  [[nodiscard]] const model::State& state() const { return judge_.state(); }
  [[nodiscard]] Fate fate_of(model::Id task) const { return task < fates_.size() ? fates_[task] : Fate::unsubmitted; }
  [[nodiscard]] const std::optional<model::Violation>& violation() const { return violation_; }
  [[nodiscard]] bool has_broken_claim() const { return has_broken_claim_; }
  [[nodiscard]] bool is_recording() const { return watch_.record; }
  History& history() { return history_; }

 private:
  void on_event(const detail::event::Any& event) override;
  void on_join(sim::ThreadIndex thread) override;
  void on_fault(const sim::Option& option) override;
  void on_rest(bool time_outs_pending) override;
  void on_livelock() override;
  void on_crash(int signal) override;
  sim::Fingerprint fingerprint() override;

  void name_worker_thread();
  model::Id task_for(std::uint64_t number);
  model::Id worker_for(std::uint64_t number);
  void follow_fate(const model::Event& event, model::Id task_on_worker);
  void accept(const model::Verdict& verdict);

  const Watch watch_;
  const detail::Pool* pool_ = nullptr;
  PoolJudge judge_;
  std::vector<Listener*> listeners_;
  std::optional<sim::Fingerprint> fingerprint_;  // of the model's state

  std::vector<std::pair<std::uint64_t, model::Id>> tasks_;
  std::vector<std::pair<sim::ThreadIndex, model::Id>> expected_tasks_;
  std::vector<std::uint64_t> workers_;
  std::vector<sim::ThreadIndex> worker_threads_;
  std::vector<Fate> fates_;

  std::optional<model::Violation> violation_;
  bool has_broken_claim_ = false;
  History history_;
};

}  // namespace tpe::audit
