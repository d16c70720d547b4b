// The settled mode's commands, carried out on a real ThreadPoolExecutor through its public API. A header, since it is
// compiled against both platforms: the audit drives it on the simulator, and the adapter on real threads.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <utility>

#include "model/settled.h"
#include "src/scenario/options_for.h"
#include "tpe/detail/sync/signal.h"

namespace tpe::audit {

class DrivenPool {
 public:
  // `adjust` may change the options before the pool is built.
  DrivenPool(const model::Settled& initial, const std::function<void(Options&)>& adjust) {
    Options options = options_for(initial.state.config, policy_number(static_cast<std::size_t>(initial.policy)));
    options.before_execute = [this](const Task& task) { gate_of(task.id()).is_on_worker.store(true); };
    options.terminated = [this] { terminated_calls_.fetch_add(1); };
    options.on_error = [](TaskId /*id*/, const std::exception_ptr& /*error*/) {};
    adjust(options);
    pool_ = std::make_unique<ThreadPoolExecutor>(std::move(options));
  }

  ~DrivenPool() {
    for (Gate& gate : gates_) gate.open(Ending::finish);
    pool_.reset();
  }

  ThreadPoolExecutor& pool() { return *pool_; }

  // Told of each task before it is executed.
  std::function<void(TaskId, model::Id)> on_new_task = [](TaskId /*id*/, model::Id /*number*/) {};

  // Does not wait for rest. `expire` is the caller's to carry out.
  void perform(const model::Command& command) {
    drained_.clear();
    try {
      answer_ = answer_to(command);
    } catch (const RejectedExecution&) {
      answer_ = model::Answer::refused;
    } catch (const std::invalid_argument&) {
      answer_ = model::Answer::refused;
    }
  }

  // Exact at rest.
  model::Figures figures() {
    const Stats stats = pool_->stats();
    model::Figures figures{answer_,
                           static_cast<model::RunState>(stats.run_state),
                           stats.pool_size,
                           stats.active_count,
                           stats.largest_pool_size,
                           static_cast<int>(stats.queue_size),
                           static_cast<int>(stats.task_count),
                           static_cast<int>(stats.completed_task_count),
                           static_cast<int>(stats.rejected_count),
                           terminated_calls_.load()};
    for (const Gate& gate : gates_) {
      if (!gate.is_running.load()) continue;
      figures.running.insert(gate.number);
      if (gate.is_interrupted.load()) figures.interrupted.insert(gate.number);
    }
    figures.drained = drained_;
    return figures;
  }

 private:
  using Verb = model::Command::Verb;
  enum class Ending { not_yet, finish, throw_ };

  // A task that runs until it is told how to end. It notes an interrupt and goes on waiting.
  struct Gate {
    explicit Gate(model::Id task_number) : number(task_number) {}

    void run() {
      has_started.store(true);
      if (!is_on_worker.load()) return;
      is_running.store(true);
      const auto is_open = [this] { return ending.load() != Ending::not_yet; };
      try {
        detail::Deadline never(forever);
        opened.await(is_open, never, detail::OnInterrupt::throw_interrupted);
      } catch (const Interrupted&) {
        is_interrupted.store(true);
        opened.await(is_open);
      }
      is_running.store(false);
      if (ending.load() == Ending::throw_) throw std::runtime_error("told to throw");
    }

    void open(Ending how) {
      ending.store(how);
      opened.notify_all();
    }

    const model::Id number;
    TaskId id;
    detail::Atomic<bool> is_on_worker{false}, has_started{false}, is_running{false}, is_interrupted{false};
    detail::Atomic<Ending> ending{Ending::not_yet};
    detail::Signal opened;
  };

  model::Answer answer_to(const model::Command& command) {
    const auto ok_if = [](bool done) { return done ? model::Answer::ok : model::Answer::refused; };
    switch (command.verb) {
      case Verb::execute: return execute(command);
      case Verb::finish: latest_.at(command.task)->open(Ending::finish); break;
      case Verb::throw_: latest_.at(command.task)->open(Ending::throw_); break;
      case Verb::expire: break;
      case Verb::resize: pool_->resize(command.core, command.maximum); break;
      case Verb::set_core: pool_->set_core_pool_size(command.core); break;
      case Verb::core_timeout: pool_->allow_core_thread_timeout(command.allow); break;
      case Verb::remove:
        return ok_if(pool_->remove(latest_.contains(command.task) ? latest_[command.task]->id : TaskId()));
      case Verb::prestart: return ok_if(pool_->prestart_core_thread());
      case Verb::shutdown: pool_->shutdown(); break;
      case Verb::shutdown_now:
        for (const Task& task : pool_->shutdown_now()) drained_.push_back(gate_of(task.id()).number);
    }
    return model::Answer::ok;
  }

  model::Answer execute(const model::Command& command) {
    Gate& gate = gates_.emplace_back(command.task);
    Task task([&gate] { gate.run(); }, {command.priority});
    gate.id = task.id();
    latest_[command.task] = &gate;
    {
      const detail::Lock lock(mutex_);
      by_id_[gate.id] = &gate;
    }
    on_new_task(gate.id, gate.number);
    pool_->execute(std::move(task));
    return gate.has_started.load() && !gate.is_on_worker.load() ? model::Answer::ran_on_caller : model::Answer::ok;
  }

  Gate& gate_of(TaskId id) {
    const detail::Lock lock(mutex_);
    return *by_id_.at(id);
  }

  std::deque<Gate> gates_;
  std::map<model::Id, Gate*> latest_;  // a number may be used again once its task has left
  detail::Mutex mutex_;
  std::map<TaskId, Gate*> by_id_ TPE_GUARDED_BY(mutex_);
  detail::Atomic<int> terminated_calls_{0};
  model::Answer answer_ = model::Answer::ok;
  std::vector<model::Id> drained_;
  std::unique_ptr<ThreadPoolExecutor> pool_;
};

}  // namespace tpe::audit
