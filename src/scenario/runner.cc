#include "src/scenario/runner.h"

#include <algorithm>
#include <deque>
#include <memory>
#include <span>

#include "src/scenario/performer.h"

namespace tpe::audit {
namespace {

using enum model::Property;
using Verb = Op::Verb;
using Until = sim::Simulation::Until;

// One run of a scenario: its setup, its threads, and the clean-up.
class World {
 public:
  World(const Scenario& scenario, const Watch& watch) : scenario_(scenario), checker_(scenario.config, watch) {}

  void run(sim::Strategy& strategy, RunResult& result) {
    for (const Op& op : scenario_.setup) {
      spawn_caller("setup", std::span(&op, 1));
      simulation_.run(nullptr, Until::quiet);
    }
    for (std::size_t i = 0; i < scenario_.threads.size(); ++i) {
      spawn_caller("T" + std::to_string(i + 1), scenario_.threads[i]);
    }
    simulation_.run(&strategy, Until::final_rest, scenario_.faults);
    if (!simulation_.is_halted()) {
      result.details = outcome();
      result.outcome = result.details.text();
    }
    clean_up();
    result.violation = checker_.violation();
    result.has_broken_claim = checker_.has_broken_claim();
    result.history = std::move(checker_.history());
  }

  // A halted pool cannot be destroyed, since its threads will never move again. All but the simulation is leaked.
  static void dispose(std::unique_ptr<World> world) {
    if (world->simulation_.is_halted()) std::destroy_at(&world.release()->simulation_);
  }

 private:
  struct Caller {
    std::string name;
    sim::ThreadIndex thread = 0;
    const Op* inside = nullptr;
  };

  sim::ThreadIndex spawn(std::string name, std::function<void()> body) {
    const sim::ThreadIndex thread = simulation_.spawn(std::move(body));
    checker_.name_thread(thread, std::move(name));
    return thread;
  }

  void spawn_caller(const std::string& name, std::span<const Op> ops) {
    Caller& caller = callers_.emplace_back(Caller{name});
    caller.thread = spawn(name, [this, &caller, ops] {
      for (const Op& op : ops) performer_.perform(op, caller.inside);
    });
  }

  // The threads, and then the tasks, that are inside a call.
  std::vector<Caller> waiters() {
    std::vector<Caller> all;
    for (const Caller& caller : callers_) {
      if (caller.inside != nullptr) all.push_back(caller);
    }
    for (const TaskRecord& record : ledger_.records()) {
      if (record.inside != nullptr) all.push_back({record.spec.name, record.thread, record.inside});
    }
    return all;
  }

  Outcome outcome() {
    Outcome outcome{checker_.state().run_state, checker_.state().count()};
    for (const TaskRecord& record : ledger_.records())
      outcome.tasks.push_back({record.spec.name, ledger_.fate_of(record)});
    for (const Caller& waiter : waiters()) outcome.waiters.push_back({waiter.name, brief_text(*waiter.inside)});
    return outcome;
  }

  // ---- The clean-up ----

  void clean_up() {
    const auto stage = [this](void (World::*step)()) {
      spawn("clean-up", [this, step] { (this->*step)(); });
      simulation_.run(nullptr, Until::final_rest);
    };
    stage(&World::release_every_task);
    stage(&World::close_pool);
    if (std::ranges::any_of(ledger_.records(), &TaskRecord::inside)) stage(&World::interrupt_stuck_tasks);
    stage(&World::check_accounts_and_destroy_pool);
    if (simulation_.is_halted()) return;
    checker_.require(!performer_.has_pool(), every_call_returns, "the destructor returns");
    checker_.require(true, never_crashes, "the run has reached its end");
  }

  void perform(const Op& op) { performer_.perform(op, clean_up_is_inside_); }

  void release_every_task() {
    ledger_.check_fates();
    for (TaskRecord& record : ledger_.records()) {
      if (record.spec.waits_for_release()) perform({.verb = Verb::release, .target = record.spec.name});
    }
  }

  // Whoever is still waiting now waits for nothing that the scenario has held back.
  void require_no_deadlock() {
    if (scenario_.allows_deadlock) return;
    const std::vector<Caller> stuck = waiters();
    for (const Caller& waiter : stuck)
      checker_.note(waiter.thread, "(" + waiter.name + " is stuck in " + brief_text(*waiter.inside) + ")");
    checker_.require(stuck.empty(), no_deadlock,
                     "once every task has been released, no thread or task is stuck in a call");
  }

  void close_pool() {
    require_no_deadlock();
    perform({Verb::close});
  }

  // A task that had no worker until close started one can get stuck only now.
  void interrupt_stuck_tasks() {
    require_no_deadlock();
    perform({Verb::shutdown_now});
  }

  void check_accounts_and_destroy_pool() {
    // A future that was left pending would also hang its waiter; this is the better name for that.
    for (TaskRecord& record : ledger_.records()) {
      if (!record.has_future.load()) continue;
      checker_.require(record.future.is_done(), future_settles_once, "once the pool is closed, every future is done");
      performer_.get(record);
    }
    for (sim::ThreadIndex i = 0; i < simulation_.current_thread(); ++i) {
      checker_.uphold(simulation_.has_ended(i), every_call_returns, "once the pool is closed, every thread ends");
    }
    checker_.require(performer_.terminated_calls() == 1, terminated_once,
                     "a closed pool has called its terminated hook");
    for (TaskRecord& record : ledger_.records()) record.task = Task();
    simulation_.unobserved([this] { ledger_.check_final_accounts(); });
    performer_.destroy_pool();
  }

  const Scenario& scenario_;
  Checker checker_;
  sim::Simulation simulation_{checker_};
  Ledger ledger_{scenario_, checker_};
  Performer performer_{scenario_, checker_, ledger_};
  std::deque<Caller> callers_;
  const Op* clean_up_is_inside_ = nullptr;
};

}  // namespace

RunResult run_scenario(const Scenario& scenario, sim::Strategy& strategy, const Watch& watch) {
  sim::Recorder recorder(strategy);
  RunResult result;
  auto world = std::make_unique<World>(scenario, watch);
  world->run(recorder, result);
  World::dispose(std::move(world));
  result.schedule = recorder.schedule();
  return result;
}

}  // namespace tpe::audit
