// Holds one running pool to the model. It knows no scheduler: its owner passes on each event at the moment it commits.
#pragma once

#include "model/step.h"
#include "tpe/detail/platform/event.h"

namespace tpe::audit {

// The model's event for one of the library's, with the library's numbers for workers and tasks. Call it on the thread
// that reported the event, and not for a Create, which has no counterpart.
model::Event to_model(const detail::event::Any& event, model::Id thread);

class PoolJudge {
 public:
  explicit PoolJudge(const model::Config& config) : state_{config} {}

  // From the options that the pool was given. A custom container may then refuse any task.
  explicit PoolJudge(const detail::event::Create& event);

  // Takes the model's step, and compares the pool's ctl word and sizes with the result.
  model::Verdict judge(const model::Event& event, const detail::Pool& pool);

  [[nodiscard]] model::Verdict judge_rest(model::Rest rest) const { return model::obligations(state_, rest); }
  [[nodiscard]] const model::State& state() const { return state_; }

 private:
  model::State state_;
  bool knows_capacity_ = true;
};

}  // namespace tpe::audit
