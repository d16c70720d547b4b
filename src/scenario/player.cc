#include "src/scenario/player.h"

#include <stdexcept>
#include <system_error>
#include <utility>

#include "src/scenario/options_for.h"

namespace tpe::audit {
namespace {

using Part = Stage::Part;
using TaskMoment = Stage::TaskMoment;
using ThreadMoment = Stage::ThreadMoment;

struct TaskFailure {};

Duration timeout_of(const Op& op) { return op.flag ? Duration(std::chrono::seconds(1)) : forever; }

Answer yes_if(bool result) { return result ? Answer::yes : Answer::no; }

}  // namespace

// The callable of a scenario's task.
class Player::Body {
 public:
  Body(Player& player, Role& role) : player_(&player), role_(&role) { player.stage_.on_task(role, TaskMoment::made); }
  Body(Body&& other) noexcept : player_(other.player_), role_(std::exchange(other.role_, nullptr)) {}
  ~Body() {
    if (role_ != nullptr) player_->stage_.on_task(*role_, TaskMoment::destroyed);
  }
  model::Id operator()() { return player_->run_task(*role_); }

 private:
  Player* player_;
  Role* role_;
};

// ---- The pool and its threads ----

Player::Player(const Scenario& scenario, Cast& cast, Stage& stage)
    : scenario_(scenario),
      cast_(cast),
      stage_(stage),
      free_stacks_(scenario.stacks),
      deserters_left_(scenario.deserters) {
  pool_ = std::make_unique<ThreadPoolExecutor>(pool_options());
  for (Role& role : cast_) {
    if (role.maker != Op::Verb::execute) continue;
    role.task = Task(Body(*this, role), {role.spec.priority});
    role.task_id = role.task.id();
  }
}

Options Player::pool_options() {
  Options options = options_for(scenario_.config, policy_number(static_cast<std::size_t>(scenario_.policy)));
  if (scenario_.zero_keep_alive) options.keep_alive = Duration();
  options.remove_on_cancel = scenario_.removes_on_cancel;
  options.keep_worker_on_error = scenario_.keeps_worker_on_error;
  stage_.adjust(options);
  options.thread_factory = [this, start = std::move(options.thread_factory)](std::function<void()> body) {
    return start_worker(start, std::move(body));
  };
  return options;
}

Thread Player::start_worker(const ThreadFactory& start, std::function<void()> body) {
  stage_.on_thread(ThreadMoment::wanted);
  if (scenario_.stacks > 0) take_stack();
  const bool deserts = scenario_.deserters > 0 && deserters_left_.fetch_sub(1) > 0;
  try {
    return start([this, deserts, body = std::move(body)]() mutable {
      if (deserts) stage_.on_thread(ThreadMoment::deserts);
      if (!deserts) body();
      body = nullptr;
      run_exit_code();
    });
  } catch (...) {
    on_worker_joined();
    throw;
  }
}

void Player::take_stack() {
  for (int free = free_stacks_.load(); free > 0;) {
    if (free_stacks_.compare_exchange_strong(free, free - 1)) return;
  }
  stage_.on_thread(ThreadMoment::has_no_stack);
  throw std::system_error(std::make_error_code(std::errc::resource_unavailable_try_again));
}

void Player::on_worker_joined() {
  if (scenario_.stacks > 0) free_stacks_.fetch_add(1);
}

void Player::run_exit_code() {
  stage_.on_thread(ThreadMoment::begins_exit);
  for (Role& role : cast_) {
    if (role.spec.body != TaskSpec::Body::lingers) continue;
    if (role.lingering_thread.load(std::memory_order_relaxed) != &detail::platform::thread_locals()) continue;
    stage_.on_lingering(role);
    role.await_release(detail::OnInterrupt::keep_waiting);
  }
  stage_.on_thread(ThreadMoment::ends_exit);
}

model::Id Player::run_task(Role& role) {
  using Kind = TaskSpec::Body;
  stage_.on_task(role, TaskMoment::started);
  try {
    if (role.spec.body == Kind::blocks) role.await_release(detail::OnInterrupt::throw_interrupted);
  } catch (const Interrupted&) {
    stage_.on_task(role, TaskMoment::saw_interrupt);
  }
  if (role.spec.body == Kind::holds) role.await_release(detail::OnInterrupt::keep_waiting);
  if (role.spec.body == Kind::lingers)
    role.lingering_thread.store(&detail::platform::thread_locals(), std::memory_order_relaxed);
  for (const Op& op : role.spec.calls) perform(op, &role);
  if (this_task::is_interrupted()) stage_.on_task(role, TaskMoment::is_interrupted);
  stage_.on_task(role, TaskMoment::ended);
  if (role.spec.body == Kind::throws) throw TaskFailure();
  return role.id;
}

// ---- The parts of a run ----

void Player::play() {
  for (const Op& op : scenario_.setup) stage_.play_part(Part::setup, {caller_of("setup", {&op, 1})});
  std::vector<Stage::Caller> callers;
  callers.reserve(scenario_.threads.size());
  for (const auto& ops : scenario_.threads) callers.push_back(caller_of("T" + std::to_string(callers.size() + 1), ops));
  stage_.play_part(Part::race, std::move(callers));

  clean_up(Part::release_tasks, [this] {
    for (const Role& role : cast_) {
      if (role.spec.waits_for_release()) perform({.verb = Op::Verb::release, .target = role.spec.name});
    }
  });
  clean_up(Part::close, [this] { perform({Op::Verb::close}); });
  // A task that had no worker until close started one can get stuck only now.
  if (stage_.may_have_stuck_task()) clean_up(Part::stop_stuck_tasks, [this] { perform({Op::Verb::shutdown_now}); });
  clean_up(Part::take_outcomes, [this] { take_outcomes_and_destroy_pool(); });
}

Stage::Caller Player::caller_of(std::string name, std::span<const Op> ops) {
  return {std::move(name), [this, ops] {
            for (const Op& op : ops) perform(op);
          }};
}

void Player::clean_up(Part part, std::function<void()> body) {
  stage_.play_part(part, {{"clean-up", std::move(body)}});
}

void Player::take_outcomes_and_destroy_pool() {
  for (Role& role : cast_) {
    if (!role.has_future.load()) continue;
    // A future that was left pending would also hang its waiter; this is the better name for that.
    stage_.expect(role.future.is_done(), model::Property::future_settles_once,
                  "once the pool is closed, every future is done");
    get(role);
  }
  for (Role& role : cast_) role.task = Task();
  stage_.on_last_look();
  pool_.reset();
}

// ---- Calls ----

void Player::perform(const Op& op, const Role* caller) {
  stage_.on_call(op, caller);
  stage_.on_answer(op, answer_to(op));
}

Answer Player::answer_to(const Op& op) try {
  return op.has_target() ? call_on(cast_.named(op.target), op) : call(op);
} catch (const RejectedExecution&) {
  return Answer::rejected;
} catch (const Interrupted&) {
  return Answer::interrupted;
} catch (const Cancelled&) {
  return Answer::cancelled;
} catch (const TimedOut&) {
  return Answer::timed_out;
} catch (const TaskFailure&) {
  return Answer::task_error;
} catch (const std::logic_error&) {
  stage_.expect(op.verb == Op::Verb::await_idle, model::Property::never_crashes,
                "only await_idle is refused as a misuse");
  return Answer::logic_error;
}

Answer Player::call(const Op& op) {
  switch (op.verb) {
    case Op::Verb::execute: pool_->execute(std::move(cast_.named(op.tasks.front().name).task)); break;
    case Op::Verb::submit: submit(cast_.named(op.tasks.front().name)); break;
    case Op::Verb::invoke_all: call_invoke_all(op); break;
    case Op::Verb::invoke_any:
      stage_.on_task(cast_.at(invoke_any(*pool_, batch_of(op), timeout_of(op)) - 1), TaskMoment::won_race);
      break;
    case Op::Verb::collect: return collect(op);
    case Op::Verb::purge: pool_->purge_cancelled(); break;
    case Op::Verb::resize: pool_->resize(op.core, op.maximum); break;
    case Op::Verb::core_timeout: pool_->allow_core_thread_timeout(op.flag); break;
    case Op::Verb::capacity: pool_->set_queue_capacity(op.capacity); break;
    case Op::Verb::drain: pool_->drain(); break;
    case Op::Verb::prestart: return yes_if(pool_->prestart_core_thread());
    case Op::Verb::shutdown: pool_->shutdown(); break;
    case Op::Verb::shutdown_now: hand_back(pool_->shutdown_now()); break;
    case Op::Verb::await_idle: return yes_if(pool_->await_idle(timeout_of(op)));
    case Op::Verb::await_termination: return yes_if(pool_->await_termination(timeout_of(op)));
    case Op::Verb::close:
      if (op.flag) hand_back(pool_->close(timeout_of(op)));
      if (!op.flag) pool_->close();
      break;
    case Op::Verb::get:
    case Op::Verb::cancel:
    case Op::Verb::remove:
    case Op::Verb::release: break;  // these have a target
  }
  return Answer::returns;
}

Answer Player::call_on(Role& role, const Op& op) {
  if (op.verb == Op::Verb::release) return role.release(), Answer::returns;
  if (role.maker == Op::Verb::submit && !role.has_future.load()) return Answer::not_submitted;
  if (op.verb == Op::Verb::get) return get(role);
  return yes_if(op.verb == Op::Verb::cancel ? role.future.cancel(op.flag) : pool_->remove(role.task_id));
}

void Player::submit(Role& role) {
  role.future = pool_->submit(Body(*this, role), {role.spec.priority});
  role.task_id = role.future.id();
  role.has_future.store(true);
}

Answer Player::get(Role& role) {
  Answer outcome = Answer::value;
  try {
    stage_.expect(role.future.get() == role.id, model::Property::future_settles_once,
                  "get returns its own task's value");
  } catch (const Cancelled&) {
    outcome = Answer::cancelled;
  } catch (const TaskFailure&) {
    outcome = Answer::task_error;
  } catch (const std::logic_error&) {
    return Answer::already_taken;
  }
  stage_.on_outcome_taken(role, outcome);
  return outcome;
}

void Player::hand_back(const std::vector<Task>& tasks) {
  for (const Task& task : tasks) stage_.on_handed_back(task);
}

// ---- Batches ----

std::vector<Player::Body> Player::batch_of(const Op& op) {
  std::vector<Body> bodies;
  bodies.reserve(op.tasks.size());
  for (const TaskSpec& task : op.tasks) bodies.emplace_back(*this, cast_.named(task.name));
  return bodies;
}

void Player::call_invoke_all(const Op& op) {
  for (Future<model::Id>& future : invoke_all(*pool_, batch_of(op), timeout_of(op))) {
    stage_.expect(future.is_done(), model::Property::future_settles_once, "invoke_all returns futures that are done");
  }
}

Answer Player::collect(const Op& op) {
  CompletionService<model::Id> service(*pool_);
  for (Body& body : batch_of(op)) service.submit(std::move(body));
  const std::optional<Future<model::Id>> first = service.poll(timeout_of(op));
  stage_.expect(first ? first->is_done() : op.flag, model::Property::future_settles_once,
                "a completion service hands out done futures");
  return first ? Answer::one_future : Answer::nothing_in_time;
}

}  // namespace tpe::audit
