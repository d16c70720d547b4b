#include "src/scenario/runner.h"

#include <deque>
#include <memory>
#include <ranges>
#include <span>

#include "src/scenario/ledger.h"
#include "src/scenario/options_for.h"

namespace tpe::audit {
namespace {

using enum model::Property;
using Verb = Op::Verb;
using Until = sim::Simulation::Until;

struct TaskFailure {};

// Any finite time-out is the same to the simulator.
Duration timeout_of(const Op& op) { return op.flag ? Duration(std::chrono::seconds(1)) : forever; }

// Without its tasks' bodies, to keep the lanes narrow.
std::string brief_text(Op op) {
  for (TaskSpec& task : op.tasks) task = {task.name};
  return to_text(op);
}

const char* text_of(bool result) { return result ? "true" : "false"; }

class World {
 public:
  World(const Scenario& scenario, const Watch& watch)
      : scenario_(scenario), checker_(scenario.config, watch), simulation_(checker_), ledger_(scenario, checker_) {}

  void run(sim::Strategy& strategy, RunResult& result) {
    build_pool();
    for (const Op& op : scenario_.setup) {
      spawn_caller("setup", std::span(&op, 1));
      simulation_.run(nullptr, Until::quiet);
    }
    for (std::size_t i = 0; i < scenario_.threads.size(); ++i) {
      spawn_caller("T" + std::to_string(i + 1), scenario_.threads[i]);
    }
    simulation_.run(&strategy, Until::final_rest, scenario_.faults);
    if (!simulation_.is_halted()) result.outcome = ledger_.outcome() + callers_still_waiting();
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
    const Op* inside = nullptr;
  };

  // The callable of a scenario's task.
  class Body {
   public:
    Body(World& world, TaskRecord& record) : world_(&world), record_(&record) { record.has_captures = true; }
    Body(Body&& other) noexcept : world_(other.world_), record_(std::exchange(other.record_, nullptr)) {}
    ~Body() {
      if (record_ != nullptr) world_->ledger_.on_captures_destroyed(*record_);
    }
    model::Id operator()() { return world_->run_task(*record_); }

   private:
    World* world_;
    TaskRecord* record_;
  };

  void build_pool() {
    Options options = options_for(scenario_.config, policy_number(static_cast<std::size_t>(scenario_.policy)));
    if (scenario_.zero_keep_alive) options.keep_alive = Duration();
    options.thread_factory = checker_.thread_factory();
    options.on_error = [this](TaskId /*id*/, const std::exception_ptr& /*error*/) { checker_.note("(on_error)"); };
    options.terminated = [this] {
      checker_.require(++terminated_calls_ == 1 && checker_.state().run_state == model::RunState::tidying,
                       terminated_once, "the terminated hook is called once, in TIDYING");
    };
    pool_ = std::make_unique<ThreadPoolExecutor>(std::move(options));
    checker_.watch(*pool_);
    for (TaskRecord& record : ledger_.records()) {
      if (record.maker != Verb::execute) continue;
      record.task = Task(Body(*this, record), {record.spec.priority});
      record.task_id = record.task.id();
      checker_.name_task(record.task_id, record.id);
    }
  }

  void spawn(std::string name, std::function<void()> body) {
    checker_.name_thread(simulation_.spawn(std::move(body)), std::move(name));
  }

  void spawn_caller(const std::string& name, std::span<const Op> ops) {
    spawn(name, [this, &caller = callers_.emplace_back(Caller{name}), ops] {
      for (const Op& op : ops) perform(*(caller.inside = &op));
      caller.inside = nullptr;
    });
  }

  // Rightly waiting, or the obligations would have failed; but the scenario's author may not have meant it.
  [[nodiscard]] std::string callers_still_waiting() const {
    std::string text;
    for (const Caller& caller : callers_) {
      if (caller.inside != nullptr) text += "; " + caller.name + " waits in " + brief_text(*caller.inside);
    }
    return text;
  }

  void clean_up() {
    const auto finish = [this](std::function<void()> step) {
      spawn("clean-up", std::move(step));
      simulation_.run(nullptr, Until::final_rest);
    };
    finish([this] {
      for (TaskRecord& record : ledger_.records()) {
        if (record.spec.body == TaskSpec::Body::blocks) perform({.verb = Verb::release, .target = record.spec.name});
      }
    });
    finish([this] { perform({Verb::close}); });
    finish([this] {
      // A future that was left pending would also hang its waiter; this is the better name for that.
      for (TaskRecord& record : ledger_.records()) {
        if (!record.has_future.load()) continue;
        checker_.require(record.future.is_done(), future_settles_once, "once the pool is closed, every future is done");
        get(record);
      }
      for (sim::ThreadIndex i = 0; i < simulation_.current_thread(); ++i) {
        checker_.require(simulation_.has_ended(i), every_call_returns, "once the pool is closed, every thread ends");
      }
      checker_.require(terminated_calls_ == 1, terminated_once, "a closed pool has called its terminated hook");
      for (TaskRecord& record : ledger_.records()) record.task = Task();
      simulation_.unobserved([this] { ledger_.check_final_accounts(); });
      pool_.reset();
    });
    if (!simulation_.is_halted()) checker_.require(pool_ == nullptr, every_call_returns, "the destructor returns");
  }

  // ---- Tasks ----

  model::Id run_task(TaskRecord& record) {
    ledger_.on_task_start(record);
    if (record.spec.body == TaskSpec::Body::blocks) await_release(record);
    if (record.spec.body == TaskSpec::Body::calls) perform(*record.spec.call);
    if (this_task::is_interrupted()) ledger_.on_task_interrupted();
    ledger_.on_task_end(record);
    if (record.spec.body == TaskSpec::Body::throws) throw TaskFailure();
    return record.id;
  }

  void await_release(TaskRecord& record) {
    detail::Deadline never(forever);
    try {
      record.released.await([&] { return record.is_released.load(); }, never, detail::OnInterrupt::throw_interrupted);
    } catch (const Interrupted&) {
      checker_.note(record.spec.name + " sees its interrupt");
    }
  }

  static void release(TaskRecord& record) {
    record.is_released.store(true);
    record.released.notify_all();
  }

  // ---- Calls ----

  void perform(const Op& op) {
    simulation_.begin_operation();
    if (checker_.is_recording()) checker_.note("> " + brief_text(op));
    for (const TaskSpec& task : std::views::reverse(op.tasks)) {
      if (op.verb != Verb::execute) checker_.expect_task(ledger_[task.name].id);
    }
    const std::string result = result_of(op);
    for (const TaskSpec& task : op.tasks) {
      checker_.stop_expecting(ledger_[task.name].id);
      if (op.is_batch()) ledger_.on_future_done(ledger_[task.name]);
    }
    if (checker_.is_recording()) checker_.note("< " + result);
  }

  std::string result_of(const Op& op) {
    const auto refused = [&](const char* result) {
      if (op.creates_tasks() && !op.is_batch()) ledger_.on_refused(ledger_[op.tasks.front().name]);
      return result;
    };
    try {
      return call(op);
    } catch (const RejectedExecution&) {
      return refused("throws RejectedExecution");
    } catch (const Interrupted&) {
      return refused("throws Interrupted");
    } catch (const Cancelled&) {
      return "throws Cancelled";
    } catch (const TimedOut&) {
      return "throws TimedOut";
    } catch (const TaskFailure&) {
      return "throws the task's error";
    }
  }

  const char* call(const Op& op) {
    switch (op.verb) {
      case Verb::execute: pool_->execute(std::move(ledger_[op.tasks.front().name].task)); break;
      case Verb::submit: submit(ledger_[op.tasks.front().name]); break;
      case Verb::invoke_all: call_invoke_all(op); break;
      case Verb::invoke_any: require_success(invoke_any(*pool_, batch_of(op), timeout_of(op))); break;
      case Verb::collect: return collect(op);
      case Verb::get: return get(ledger_[op.target]);
      case Verb::cancel: return cancel(ledger_[op.target], op.flag);
      case Verb::remove: return remove(ledger_[op.target]);
      case Verb::release: release(ledger_[op.target]); break;
      case Verb::purge: pool_->purge_cancelled(); break;
      case Verb::resize: pool_->resize(op.core, op.maximum); break;
      case Verb::core_timeout: pool_->allow_core_thread_timeout(op.flag); break;
      case Verb::prestart: return text_of(pool_->prestart_core_thread());
      case Verb::shutdown: pool_->shutdown(); break;
      case Verb::shutdown_now: require_drained(pool_->shutdown_now()); break;
      case Verb::await_idle: return text_of(pool_->await_idle(timeout_of(op)));
      case Verb::await_termination: return text_of(pool_->await_termination(timeout_of(op)));
      case Verb::close:
        op.flag ? require_drained(pool_->close(timeout_of(op))) : pool_->close();
        ledger_.on_close_returned();
        break;
    }
    return "returns";
  }

  void submit(TaskRecord& record) {
    record.future = pool_->submit(Body(*this, record), {record.spec.priority});
    record.task_id = record.future.id();
    record.has_future.store(true);
  }

  const char* get(TaskRecord& record) {
    if (!record.has_future.load()) return "not submitted yet";
    using Result = TaskRecord::Result;
    try {
      checker_.require(record.future.get() == record.id, future_settles_once, "get returns its own task's value");
      return settle(record, Result::value, "the value");
    } catch (const Cancelled&) {
      return settle(record, Result::cancelled, "throws Cancelled");
    } catch (const TaskFailure&) {
      return settle(record, Result::failure, "throws the task's error");
    } catch (const std::logic_error&) {
      return "already taken";
    }
  }

  const char* settle(TaskRecord& record, TaskRecord::Result result, const char* text) {
    checker_.require(!record.result, future_settles_once, "a future's outcome is taken once");
    ledger_.on_future_done(record);
    record.result = result;
    return text;
  }

  static const char* cancel(TaskRecord& record, bool interrupt) {
    if (!record.has_future.load()) return "not submitted yet";
    record.may_be_interrupted |= interrupt;
    const bool cancelled = record.future.cancel(interrupt);
    record.successful_cancels += cancelled ? 1 : 0;
    return text_of(cancelled);
  }

  const char* remove(TaskRecord& record) {
    if (record.maker == Verb::submit && !record.has_future.load()) return "not submitted yet";
    const bool removed = pool_->remove(record.task_id);
    checker_.require(!removed || checker_.fate_of(record.id) == Fate::dropped, one_fate,
                     "remove returns true only for a task that it took from the queue");
    return text_of(removed);
  }

  void require_drained(const std::vector<Task>& tasks) {
    for (const Task& task : tasks) {
      checker_.require(task && checker_.fate_of(checker_.model_id_of(task.id())) == Fate::drained, one_fate,
                       "the tasks handed back are those that were drained");
    }
  }

  // ---- Batches ----

  std::vector<Body> batch_of(const Op& op) {
    std::vector<Body> bodies;
    for (const TaskSpec& task : op.tasks) {
      ledger_[task.name].may_be_interrupted = true;
      bodies.emplace_back(*this, ledger_[task.name]);
    }
    return bodies;
  }

  void call_invoke_all(const Op& op) {
    for (Future<model::Id>& future : invoke_all(*pool_, batch_of(op), timeout_of(op))) {
      checker_.require(future.is_done(), future_settles_once, "invoke_all returns futures that are done");
    }
  }

  void require_success(model::Id winner) {
    const TaskRecord& record = ledger_.records().at(winner - 1);
    checker_.require(record.has_started && record.spec.body != TaskSpec::Body::throws, future_settles_once,
                     "invoke_any returns the value of a task that succeeded");
  }

  const char* collect(const Op& op) {
    CompletionService<model::Id> service(*pool_);
    for (Body& body : batch_of(op)) service.submit(std::move(body));
    const std::optional<Future<model::Id>> first = service.poll(timeout_of(op));
    checker_.require(first ? first->is_done() : op.flag, future_settles_once,
                     "a completion service hands out done futures");
    return first ? "one future" : "nothing in time";
  }

  const Scenario& scenario_;
  Checker checker_;
  sim::Simulation simulation_;
  Ledger ledger_;
  std::unique_ptr<ThreadPoolExecutor> pool_;
  std::deque<Caller> callers_;
  int terminated_calls_ = 0;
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
