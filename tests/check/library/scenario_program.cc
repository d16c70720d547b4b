#include "tests/check/library/scenario_program.h"

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "src/scenario/options_for.h"
#include "tpe/check.h"
#include "tpe/detail/sync/signal.h"

namespace tpe::testing {
namespace {

using namespace std::chrono_literals;
using audit::Op;
using audit::Scenario;
using audit::TaskSpec;
using Verb = Op::Verb;

struct TaskFailure {};

struct Record {
  TaskId id;
  Future<int> future;
  std::atomic<bool> is_submitted = false;
  std::atomic<bool> is_released = false;
  detail::Signal released;
  int runs = 0;  // plain, so that reading it after close() tests the pool's own ordering
};

Options options_of(const Scenario& scenario) {
  Options options =
      audit::options_for(scenario.config, audit::policy_number(static_cast<std::size_t>(scenario.policy)));
  if (scenario.zero_keep_alive) options.keep_alive = Duration();
  options.remove_on_cancel = scenario.removes_on_cancel;
  options.keep_worker_on_error = scenario.keeps_worker_on_error;
  options.on_error = [](TaskId /*id*/, const std::exception_ptr& /*error*/) {};
  return options;
}

class Player {
 public:
  explicit Player(const Scenario& scenario) : scenario_(scenario), pool_(options_of(scenario)) {
    for (const Op* op : all_ops(scenario)) {
      for (const TaskSpec& task : op->tasks) records_[task.name];
    }
  }

  void play() {
    std::vector<std::jthread> threads;
    for (const Op& op : scenario_.setup) {
      start(threads, {&op, 1});
      std::this_thread::sleep_for(1us);
    }
    for (const std::vector<Op>& ops : scenario_.threads) start(threads, ops);
    std::this_thread::sleep_for(100h);
    for (auto& [name, record] : records_) release(record);
    std::this_thread::sleep_for(100h);
    if (scenario_.allows_deadlock) pool_.shutdown_now();
    pool_.close();
    threads.clear();
    for (const auto& [name, record] : records_) check::expect(record.runs <= 1, "no task runs twice");
  }

 private:
  // The failed starts are meant for the pool's threads.
  void start(std::vector<std::jthread>& threads, std::span<const Op> ops) {
    for (;;) {
      try {
        threads.emplace_back([this, ops] { perform(ops); });
        return;
      } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      }
    }
  }

  void perform(std::span<const Op> ops) {
    for (const Op& op : ops) {
      try {
        call(op);
      } catch (...) {  // NOLINT(bugprone-empty-catch): which calls may throw what is the audit's to judge
      }
    }
  }

  void call(const Op& op) {
    const Duration timeout = op.flag ? Duration(1s) : forever;
    if (op.has_target()) return call_on(records_.at(op.target), op);
    switch (op.verb) {
      case Verb::execute: return execute(op.tasks.front());
      case Verb::submit: return submit(op.tasks.front());
      case Verb::invoke_all: return void(invoke_all(pool_, bodies_of(op), timeout));
      case Verb::invoke_any: return void(invoke_any(pool_, bodies_of(op), timeout));
      case Verb::collect: return collect(op, timeout);
      case Verb::purge: return pool_.purge_cancelled();
      case Verb::resize: return pool_.resize(op.core, op.maximum);
      case Verb::core_timeout: return pool_.allow_core_thread_timeout(op.flag);
      case Verb::capacity: return pool_.set_queue_capacity(op.capacity);
      case Verb::drain: return pool_.drain();
      case Verb::prestart: return void(pool_.prestart_core_thread());
      case Verb::shutdown: return pool_.shutdown();
      case Verb::shutdown_now: return void(pool_.shutdown_now());
      case Verb::await_idle: return void(pool_.await_idle(timeout));
      case Verb::await_termination: return void(pool_.await_termination(timeout));
      case Verb::close: return op.flag ? void(pool_.close(timeout)) : pool_.close();
      default: check::expect(false, "this player knows every verb");
    }
  }

  void call_on(Record& record, const Op& op) {
    if (op.verb == Verb::release) return release(record);
    if (!record.is_submitted) return;
    if (op.verb == Verb::get) (void)record.future.get();
    if (op.verb == Verb::cancel) record.future.cancel(op.flag);
    if (op.verb == Verb::remove) pool_.remove(record.id);
  }

  void execute(const TaskSpec& spec) {
    Record& record = records_.at(spec.name);
    Task task(body_of(spec), {spec.priority});
    record.id = task.id();
    record.is_submitted = true;
    pool_.execute(std::move(task));
  }

  void submit(const TaskSpec& spec) {
    Record& record = records_.at(spec.name);
    record.future = pool_.submit(body_of(spec), {spec.priority});
    record.id = record.future.id();
    record.is_submitted = true;
  }

  void collect(const Op& op, Duration timeout) {
    CompletionService<int> service(pool_);
    for (const TaskSpec& spec : op.tasks) service.submit(body_of(spec));
    (void)service.poll(timeout);
  }

  static void release(Record& record) {
    record.is_released = true;
    record.released.notify_all();
  }

  std::function<int()> body_of(const TaskSpec& spec) {
    return [this, &spec] {
      Record& record = records_.at(spec.name);
      ++record.runs;
      if (spec.body == TaskSpec::Body::blocks) await_release(record, detail::OnInterrupt::throw_interrupted);
      if (spec.body == TaskSpec::Body::holds) await_release(record, detail::OnInterrupt::keep_waiting);
      perform(spec.calls);
      if (spec.body == TaskSpec::Body::throws) throw TaskFailure();
      return 1;
    };
  }

  std::vector<std::function<int()>> bodies_of(const Op& op) {
    std::vector<std::function<int()>> bodies;
    bodies.reserve(op.tasks.size());
    for (const TaskSpec& spec : op.tasks) bodies.push_back(body_of(spec));
    return bodies;
  }

  static void await_release(Record& record, detail::OnInterrupt on_interrupt) {
    try {
      detail::Deadline never(forever);
      record.released.await([&] { return record.is_released.load(); }, never, on_interrupt);
    } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): the task ends either way
    }
  }

  const Scenario& scenario_;
  std::map<std::string, Record> records_;
  ThreadPoolExecutor pool_;
};

}  // namespace

void play(const Scenario& scenario) { Player(scenario).play(); }

}  // namespace tpe::testing
