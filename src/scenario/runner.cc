#include "src/scenario/runner.h"

#include <algorithm>
#include <memory>
#include <ranges>

#include "src/scenario/call_watch.h"
#include "src/scenario/figure_watch.h"
#include "src/scenario/ledger.h"
#include "src/scenario/player.h"
#include "src/scenario/thread_watch.h"

namespace tpe::audit {
namespace {

using enum model::Property;

// The simulator as a stage. It tells the watchers what the player saw.
class World final : Stage, Listener {
 public:
  World(const Scenario& scenario, engine::Strategy& strategy, const Watch& watch)
      : scenario_(scenario), strategy_(strategy), checker_(scenario.config, watch) {
    checker_.add(*this);
    figures_.watch(player_.pool().get());
    for (const Role& role : cast_) {
      if (role.task) checker_.name_task(role.task_id, role.id);
    }
  }

  RunResult run() {
    player_.play();
    if (!simulation_.is_halted()) {
      checker_.require(!player_.pool(), every_call_returns, "the destructor returns");
      checker_.require(true, never_crashes, "the run has reached its end");
    }
    result_.violation = checker_.violation();
    result_.has_broken_claim = checker_.has_broken_claim();
    result_.history = std::move(checker_.history());
    return std::move(result_);
  }

  // A halted pool cannot be destroyed, since its threads will never move again. All but the simulation is leaked.
  static void dispose(std::unique_ptr<World> world) {
    if (world->simulation_.is_halted()) std::destroy_at(&world.release()->simulation_);
  }

 private:
  // A thread or a task that is inside a call.
  struct Waiter {
    const Role* task;
    engine::ThreadIndex thread;
    const Op* op;
  };

  // ---- The parts ----

  void play_part(Part part, std::vector<Caller> callers) override {
    if (part > Part::race) {
      callers.front().body = [this, part, body = std::move(callers.front().body)] {
        if (part == Part::release_tasks) ledger_.check_fates();
        if (part == Part::close || part == Part::stop_stuck_tasks) require_no_deadlock();
        body();
      };
    }
    for (Caller& caller : callers) {
      const engine::ThreadIndex thread = simulation_.spawn(std::move(caller.body));
      checker_.name_thread(thread, caller.name);
      if (part <= Part::race) callers_.emplace_back(thread, std::move(caller.name));
    }
    if (part == Part::setup) return simulation_.run(nullptr, engine::Until::quiet);
    if (part != Part::race) return simulation_.run(nullptr, engine::Until::final_rest);
    simulation_.run(&strategy_, engine::Until::final_rest, scenario_.faults);
    if (simulation_.is_halted()) return;
    result_.details = outcome();
    result_.outcome = result_.details.text();
  }

  [[nodiscard]] bool may_have_stuck_task() const override { return std::ranges::any_of(waiters_, &Waiter::task); }

  // The scenario's threads first, and then its tasks.
  std::vector<Outcome::Waiter> named_waiters() {
    std::vector<Outcome::Waiter> all;
    const auto add = [&](const std::string& name, const auto& matches) {
      const auto found = std::ranges::find_if(waiters_, matches);
      if (found != waiters_.end()) all.push_back({name, brief_text(*found->op), found->thread});
    };
    for (const auto& caller : callers_) add(caller.second, [&](const Waiter& w) { return w.thread == caller.first; });
    for (const Role& role : cast_) add(role.spec.name, [&](const Waiter& w) { return w.task == &role; });
    return all;
  }

  Outcome outcome() {
    Outcome outcome{checker_.state().run_state, checker_.state().count(), {}, named_waiters()};
    for (const Role& role : cast_) outcome.tasks.push_back({role.spec.name, ledger_.fate_of(role)});
    return outcome;
  }

  // Whoever is still waiting now waits for nothing that the scenario has held back.
  void require_no_deadlock() {
    if (scenario_.allows_deadlock) return;
    const std::vector<Outcome::Waiter> stuck = named_waiters();
    for (const auto& [name, call, thread] : stuck)
      checker_.note(thread, ("(" + name).append(" is stuck in ").append(call) + ")");
    checker_.require(stuck.empty(), no_deadlock,
                     "once every task has been released, no thread or task is stuck in a call");
  }

  void on_last_look() override {
    for (engine::ThreadIndex i = 0; i < simulation_.current_thread(); ++i) {
      checker_.uphold(simulation_.has_ended(i), every_call_returns, "once the pool is closed, every thread ends");
    }
    checker_.require(terminated_calls_ == 1, terminated_once, "a closed pool has called its terminated hook");
    simulation_.unobserved([this] { ledger_.check_final_accounts(); });
    figures_.watch(nullptr);
  }

  // ---- The pool's hooks ----

  void adjust(Options& options) override {
    options.thread_factory = checker_.thread_factory();
    options.rejection_policy = [this, policy = std::move(options.rejection_policy)](Task task, Rejection& rejection) {
      call_policy(policy, std::move(task), rejection);
    };
    options.on_error = [this](TaskId /*id*/, const std::exception_ptr& /*error*/) { checker_.note("(on_error)"); };
    options.terminated = [this] {
      checker_.require(++terminated_calls_ == 1 && checker_.state().run_state == model::RunState::tidying,
                       terminated_once, "the terminated hook is called once, in TIDYING");
    };
  }

  void call_policy(const RejectionPolicy& policy, Task task, Rejection& rejection) {
    const model::Id id = checker_.model_id_of(task.id());
    figures_.on_policy_called();
    ledger_.on_policy_called(id);
    try {
      policy(std::move(task), rejection);
    } catch (const RejectedExecution& rejected) {
      const bool blocks = scenario_.policy >= Scenario::Policy::block;
      if (blocks && rejected.reason() == RejectReason::saturated) calls_.on_says_it_timed_out();
      ledger_.on_policy_threw(id);
      throw;
    } catch (...) {
      ledger_.on_policy_threw(id);
      throw;
    }
    ledger_.on_policy_returned(id, rejection.reason());
  }

  // ---- What the player saw ----

  void on_call(const Op& op, const Role* caller) override {
    simulation_.begin_operation();
    waiters_.push_back({caller, simulation_.current_thread(), &op});
    calls_.begin(op);
    ledger_.on_call(op);
    if (checker_.keeps_history()) checker_.note("> " + brief_text(op));
    for (const TaskSpec& task : std::views::reverse(op.tasks)) {
      if (op.verb != Op::Verb::execute) checker_.expect_task(cast_.named(task.name).id);
    }
  }

  void on_answer(const Op& op, Answer answer) override {
    for (const TaskSpec& task : op.tasks) checker_.stop_expecting(cast_.named(task.name).id);
    ledger_.on_answer(op, answer);
    if (checker_.keeps_history()) checker_.note("< " + name_in(answer_names, answer));
    calls_.end(answer);
    std::erase_if(waiters_, [&op](const Waiter& waiter) { return waiter.op == &op; });
  }

  void on_handed_back(const Task& task) override {
    checker_.require(task && checker_.fate_of(checker_.model_id_of(task.id())) == Fate::drained, one_fate,
                     "the tasks handed back are those that were drained");
  }

  void expect(bool holds, model::Property property, std::string_view rule) override {
    checker_.require(holds, property, rule);
  }
  void on_outcome_taken(const Role& role, Answer outcome) override { ledger_.on_outcome_taken(role, outcome); }
  void on_task(const Role& role, TaskMoment moment) override { ledger_.on_task(role, moment); }
  void on_thread(ThreadMoment moment) override { threads_.on_thread(moment); }
  void on_lingering(const Role& role) override { checker_.note("(its exit waits for " + role.spec.name + ")"); }
  void on_join(engine::ThreadIndex /*thread*/) override { player_.on_worker_joined(); }

  const Scenario& scenario_;
  engine::Strategy& strategy_;
  Checker checker_;
  engine::Simulation simulation_{checker_};
  Cast cast_{scenario_};
  Ledger ledger_{scenario_, cast_, checker_};
  CallWatch calls_{scenario_, checker_};
  ThreadWatch threads_{scenario_, checker_};
  FigureWatch figures_{checker_};
  std::vector<std::pair<engine::ThreadIndex, std::string>> callers_;
  std::vector<Waiter> waiters_;
  int terminated_calls_ = 0;
  RunResult result_;
  Player player_{scenario_, cast_, *this};
};

}  // namespace

RunResult run_scenario(const Scenario& scenario, engine::Strategy& strategy, const Watch& watch) {
  engine::Recorder recorder(strategy);
  auto world = std::make_unique<World>(scenario, recorder, watch);
  RunResult result = world->run();
  World::dispose(std::move(world));
  result.schedule = recorder.schedule();
  return result;
}

}  // namespace tpe::audit
