#pragma once

#include <algorithm>

#include "src/scenario/checker.h"

namespace tpe::audit {

// Compares stats() with the model at every rest.
class FigureWatch final : Listener {
 public:
  explicit FigureWatch(Checker& checker) : checker_(checker) { checker.add(*this); }

  void watch(const ThreadPoolExecutor* pool) { pool_ = pool; }
  void on_policy_called() { ++policy_calls_; }

 private:
  void on_event(const model::Event& event) override {
    if (event.kind == model::Kind::finish) ++completed_;
    if (event.kind == model::Kind::register_) largest_ = std::max(largest_, checker_.state().pool_size() + 1);
  }

  void on_rest() override {
    if (pool_ == nullptr) return;
    const model::State& state = checker_.state();
    const Stats stats = pool_->stats();
    const int running = state.workers_in(model::Phase::running);
    const bool workers_agree =
        stats.pool_size == state.pool_size() && stats.active_count == running && stats.largest_pool_size == largest_;
    const bool tasks_agree = stats.queue_size == state.queue.size() && stats.completed_task_count == completed_ &&
                             stats.task_count == completed_ + static_cast<std::size_t>(running) + state.queue.size() &&
                             stats.rejected_count == policy_calls_;
    checker_.require(workers_agree && tasks_agree, model::Property::figures_are_exact,
                     "at rest, stats() gives the model's figures");
  }

  Checker& checker_;
  const ThreadPoolExecutor* pool_ = nullptr;
  int largest_ = 0;
  std::uint64_t completed_ = 0;
  std::uint64_t policy_calls_ = 0;
};

}  // namespace tpe::audit
