#include "src/porting/concerned.h"

#include "src/formats/text.h"

namespace tpe::audit {
namespace {

using model::Id;
using model::Phase;
using model::Property;
using model::Worker;

constexpr std::size_t most_named = 5;

constexpr auto phase_names = names("reserved, but not registered", "idle", "about to start", "running",
                                   "counted after its task threw", "retired, but still registered");

class Finder {
 public:
  Finder(const model::State& state, const std::function<std::string(Id)>& name_of_task)
      : state_(state), name_of_task_(name_of_task) {}

  // The state has taken the refused event in, so it no longer says where these were.
  void add_those_of(const model::Event& event) {
    if (event.task != model::no_task) add_task(event.task, "");
    if (event.has(model::member::worker)) add_worker(event.worker, "");
  }

  void add_those_that_break(Property property) {
    const auto is_idle = [](const Worker& w) { return w.phase == Phase::idle; };
    switch (property) {
      case Property::no_stranded_task: add_queue(); return add_workers(is_idle);
      case Property::stop_drains_the_queue:
      case Property::rejected_after_shutdown:
      case Property::shutdown_runs_queued_tasks: return add_queue();
      case Property::count_matches_workers:
        return add_workers([](const Worker& w) { return w.phase != Phase::idle && w.phase != Phase::running; });
      case Property::interrupted_after_stop:
        return add_workers([](const Worker& w) { return w.phase == Phase::running && !w.interrupted; });
      case Property::pool_follows_settings: return add_workers(is_idle);
      case Property::shutdown_terminates:
      case Property::terminates_at_zero_workers: return add_workers([](const Worker& /*w*/) { return true; });
      case Property::every_call_returns:
      case Property::waiter_is_woken: return add_calls();
      default: return;
    }
  }

  [[nodiscard]] bool has_found_any() const { return !parts_.empty(); }

  Concerned result() && {
    found_.text = parts_.empty() ? "the pool as a whole" : joined(parts_);
    return std::move(found_);
  }

 private:
  void add_task(Id task, const std::string& remark) {
    found_.tasks.push_back(task);
    parts_.push_back("task " + name_of_task_(task) + remark);
  }

  void add_worker(Id worker, const std::string& remark) {
    found_.workers.push_back(worker);
    parts_.push_back("worker w" + std::to_string(worker) + remark);
  }

  void add_queue() {
    for (const auto& [rank, task] : state_.queue) {
      if (found_.tasks.size() == most_named) return parts_.push_back("other queued tasks");
      add_task(task, " (queued)");
    }
  }

  void add_workers(bool (*matches)(const Worker&)) {
    for (const auto& [id, worker] : state_.workers) {
      if (!matches(worker)) continue;
      if (found_.workers.size() == most_named) return parts_.push_back("other workers");
      const std::string task = worker.task == model::no_task ? "" : ", with task " + name_of_task_(worker.task);
      add_worker(id, " (" + name_in(phase_names, worker.phase) + task + ")");
    }
  }

  void add_calls() {
    for (const model::Call& call : state_.calls) {
      if (parts_.size() == most_named) return parts_.push_back("other calls");
      const std::string task = call.task == model::no_task ? "" : " for task " + name_of_task_(call.task);
      parts_.push_back("a call of " + std::string(model::name_of(call.operation)) + task + " (still open)");
    }
  }

  const model::State& state_;
  const std::function<std::string(Id)>& name_of_task_;
  Concerned found_;
  std::vector<std::string> parts_;
};

}  // namespace

Concerned concerned_in(const Judge& judge, const std::function<std::string(Id)>& name_of_task) {
  Finder finder(judge.state(), name_of_task);
  if (judge.refused_event()) finder.add_those_of(*judge.refused_event());
  if (!finder.has_found_any()) finder.add_those_that_break(judge.violation().value().property);
  return std::move(finder).result();
}

}  // namespace tpe::audit
