// The one judge of a stream of events, whether a simulated pool, a pool under tpe::check, a port or a trace reports
// them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/step.h"
#include "src/engine/fingerprint.h"

namespace tpe::audit {

// How often each property was put to the test, and each kind of event occurred.
struct Tally {
  std::array<std::uint64_t, model::property_names.size()> properties{};
  std::array<std::uint64_t, model::kind_names.size()> events{};
};

// What happened in one run, for people and for traces.
struct History {
  struct Line {
    std::size_t thread = 0;
    std::optional<model::Event> event{};
    std::string note{};  // if there is no event
  };

  std::vector<Line> lines;
  std::vector<std::string> thread_names;  // by index
  std::vector<std::string> task_names;    // by the model's id, less 1
};

struct JudgeOptions {
  Tally* tally = nullptr;
  bool keeps_history = false;
  bool follows_fates = false;  // for tasks that are numbered from 1 up
  bool knows_capacity = true;
};

class Judge {
 public:
  explicit Judge(const model::Config& config, const JudgeOptions& options = {}) : options_(options), state_{config} {}
  virtual ~Judge() = default;

  model::Verdict take_in(const model::Event& event);
  void take_in_rest(model::Rest rest) { accept(model::obligations(state_, rest)); }

  // For rules that the model cannot judge from events alone, as in model::Verdict.
  void accept(const model::Verdict& verdict);
  void uphold(bool holds, model::Property property, std::string_view rule);
  void require(bool holds, model::Property property, std::string_view rule) { require_if(true, holds, property, rule); }
  void require_if(bool premise, bool holds, model::Property property, std::string_view rule);

  [[nodiscard]] const model::State& state() const { return state_; }
  [[nodiscard]] model::Fate fate_of(model::Id task) const {
    return task < fates_.size() ? fates_[task] : model::Fate::unsubmitted;
  }
  engine::Fingerprint state_fingerprint();

  // The first, and the event that the model refused if it was that.
  [[nodiscard]] const std::optional<model::Violation>& violation() const { return violation_; }
  [[nodiscard]] const std::optional<model::Event>& refused_event() const { return refused_event_; }

  // These do nothing unless it keeps a history.
  void note(std::size_t thread, std::string text);
  void name_thread(std::size_t thread, std::string name);
  void name_worker_thread(std::size_t thread, std::size_t starter);

  [[nodiscard]] bool keeps_history() const { return options_.keeps_history; }
  History& history() { return history_; }

 private:
  virtual void before_step(const model::Event& /*event*/) {}
  virtual void on_violation() {}

  void follow_fate(const model::Event& event);

  const JudgeOptions options_;
  model::State state_;
  std::optional<engine::Fingerprint> fingerprint_;
  std::vector<model::Fate> fates_;
  History history_;
  std::optional<model::Violation> violation_;
  std::optional<model::Event> refused_event_;
};

// Two orders of independent accesses can leave the model remembering different moments. The search must not take
// those runs for one, so the whole model state is part of its fingerprint.
engine::Fingerprint fingerprint_of(const model::State& state);

// "one_fate: a task runs once"
std::string text_of(const model::Violation& violation);

}  // namespace tpe::audit
