#include "model/settled.h"

#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>

namespace tpe::model {
namespace {

using Verb = Command::Verb;

bool is_idle(const Worker& worker) { return worker.phase == Phase::idle; }

class Settling {
 public:
  explicit Settling(Settled& pool) : pool_(pool), s_(pool.state), figures_(pool.figures) {}

  void run(const Command& command) {
    pool_.branches.clear();
    figures_.drained.clear();
    figures_.answer = perform(command);
    do {
      while (const std::optional<Id> worker = idle_worker_with_a_move()) move(*worker);
    } while (s_.config.threads_first && !s_.queue.empty() && add_helper(workers_wanted()));
    try_terminate();
    require_no_violation(obligations(s_, Rest::time_outs_pending));
    take_figures();
  }

 private:
  Answer perform(const Command& c) {
    const Sizes now = s_.config.sizes;
    switch (c.verb) {
      case Verb::execute: return execute(c.task, c.priority);
      case Verb::finish: return end_task(c.task, false);
      case Verb::throw_: return end_task(c.task, true);
      case Verb::expire: return expire();
      case Verb::resize: return reconfigure({c.core, c.maximum, now.core_times_out});
      case Verb::set_core: return reconfigure({c.core, now.maximum, now.core_times_out});
      case Verb::core_timeout: return reconfigure({now.core, now.maximum, c.allow});
      case Verb::remove: return remove(c.task);
      case Verb::prestart: return add_helper(now.core) ? took("prestart") : took("prestart refused", Answer::refused);
      case Verb::shutdown: return shut_down(RunState::shutdown);
      case Verb::shutdown_now: return shut_down(RunState::stop);
    }
    throw std::logic_error("unknown command");
  }

  Answer execute(Id task, int priority) {
    if (admit(task, priority)) return Answer::ok;
    ++figures_.rejected;
    if (pool_.policy == Policy::abort) return took("abort", Answer::refused);
    if (s_.run_state != RunState::running) return took("policy drops after shutdown");
    if (pool_.policy == Policy::caller_runs) return took("caller runs", Answer::ran_on_caller);
    if (pool_.policy == Policy::discard) return took("discard");
    if (s_.queue.empty()) return took("discard oldest, with none to drop");
    do {
      take_from_queue(Kind::drop, s_.queue.begin()->second);
    } while (!admit(task, priority) && !s_.queue.empty());
    return took("discard oldest");
  }

  bool admit(Id task, int priority) {
    emit({.kind = Kind::call, .task = task, .priority = priority});
    const bool accepted =
        s_.run_state == RunState::running && (s_.config.threads_first ? accept_threads_first(task) : accept(task));
    if (!accepted) {
      const bool saturated = s_.run_state == RunState::running;
      took(saturated ? "reject as saturated" : "reject as shut down");
      emit({.kind = Kind::reject, .task = task, .reason = saturated ? Reason::saturated : Reason::shut_down});
    }
    emit({.kind = Kind::return_});
    return accepted;
  }

  // Workers are added for it afterwards, as the pool settles.
  bool accept_threads_first(Id task) {
    if (std::cmp_greater_equal(s_.unfinished.size(), std::int64_t{s_.config.sizes.maximum} + s_.config.capacity))
      return false;
    emit({.kind = Kind::admit, .task = task});
    emit({.kind = Kind::enqueue, .task = task});
    return true;
  }

  [[nodiscard]] int workers_wanted() const {
    const int maximum = s_.config.sizes.maximum;
    return s_.config.threads_first ? std::clamp(static_cast<int>(s_.unfinished.size()), 1, maximum) : maximum;
  }

  void discharge(Id task) {
    if (s_.config.threads_first) emit({.kind = Kind::discharge, .task = task});
  }

  void take_from_queue(Kind how, Id task) {
    emit({.kind = how, .task = task});
    discharge(task);
  }

  bool accept(Id task) {
    const std::optional<Id> idle = find_worker(is_idle);
    if (s_.count() < s_.config.sizes.core) {
      took(idle ? "core worker beside an idle one" : "core worker");
      add_worker(task);
    } else if (s_.config.capacity == 0 && idle) {
      took("hand off");
      emit({.kind = Kind::hand_off, .worker = *idle, .task = task});
      start(*idle);
    } else if (!s_.queue_is_full()) {
      took("enqueue");
      emit({.kind = Kind::enqueue, .task = task});
      if (s_.count() == 0 && add_helper(s_.config.sizes.maximum)) took("rescue at count 0");
    } else if (s_.count() < s_.config.sizes.maximum) {
      took("grow past core");
      add_worker(task);
    } else {
      return false;
    }
    return true;
  }

  void add_worker(Id first_task) {
    const Id worker = ++pool_.workers_made;
    emit({.kind = Kind::reserve, .worker = worker, .task = first_task});
    emit({.kind = Kind::register_, .worker = worker});
    figures_.largest = std::max(figures_.largest, s_.pool_size());
    if (first_task != no_task) start(worker);
  }

  bool add_helper(int bound) {
    if (is_out_of_work() || s_.count() >= bound) return false;
    if (s_.run_state == RunState::shutdown) took("helper in shutdown");
    emit({.kind = Kind::call, .operation = Operation::add_helper});
    add_worker(no_task);
    emit({.kind = Kind::return_, .operation = Operation::add_helper});
    return true;
  }

  void start(Id worker) { emit({.kind = Kind::start, .worker = worker, .task = s_.workers.at(worker).task}); }

  Answer end_task(Id task, bool threw) {
    const Id worker = find_worker([=](const Worker& w) { return w.task == task; }).value();
    discharge(task);
    emit({.kind = Kind::finish, .worker = worker, .threw = threw});
    ++figures_.completed;
    if (!threw) return took("finish");
    retire(worker);
    return took(add_helper(workers_wanted()) ? "throw, replaced" : "throw, not replaced");
  }

  Answer expire() {
    while (const std::optional<Id> worker = find_worker(is_idle)) {
      if (s_.count() <= s_.config.sizes.kept_when_idle()) return took("core outlasts keep-alive");
      took(s_.count() > s_.config.sizes.core ? "time out" : "core times out");
      emit({.kind = Kind::time_out, .worker = *worker});
      retire(*worker);
    }
    return Answer::ok;
  }

  Answer reconfigure(Sizes sizes) {
    if (sizes.maximum <= 0 || sizes.core < 0) return took("sizes out of range", Answer::refused);
    if (sizes.core > sizes.maximum) return took("core above maximum", Answer::refused);
    int wanted = std::min(sizes.core - s_.config.sizes.core, static_cast<int>(s_.queue.size()));
    emit({.kind = Kind::reconfigure, .sizes = sizes});
    while (!s_.config.threads_first && wanted-- > 0 && add_helper(sizes.core)) took("raised core starts a worker");
    return took("reconfigure");
  }

  Answer remove(Id task) {
    if (!s_.rank_of.contains(task)) return took("remove refused", Answer::refused);
    take_from_queue(Kind::drop, task);
    return took("remove");
  }

  Answer shut_down(RunState to) {
    if (s_.run_state >= to) return took("shut down again");
    took(to == RunState::shutdown ? "shutdown" : s_.run_state == RunState::running ? "stop" : "stop after shutdown");
    emit({.kind = Kind::advance, .state = to});
    if (to == RunState::shutdown) return Answer::ok;
    const auto is_owed_one = [](const Worker& w) { return w.phase == Phase::running && !w.interrupted; };
    while (const std::optional<Id> worker = find_worker(is_owed_one)) {
      took("interrupt");
      emit({.kind = Kind::interrupt, .worker = *worker});
    }
    while (!s_.queue.empty()) {
      took("drain");
      figures_.drained.push_back(s_.queue.begin()->second);
      take_from_queue(Kind::drain, figures_.drained.back());
    }
    return Answer::ok;
  }

  // ---- What the pool does of its own accord ----

  [[nodiscard]] bool is_out_of_work() const {
    return s_.run_state >= RunState::stop || (s_.run_state == RunState::shutdown && s_.queue.empty());
  }

  [[nodiscard]] bool has_surplus() const { return s_.count() > s_.config.sizes.maximum; }

  [[nodiscard]] std::optional<Id> idle_worker_with_a_move() const {
    if (!is_out_of_work() && !has_surplus() && s_.queue.empty()) return std::nullopt;
    return find_worker(is_idle);
  }

  void move(Id worker) {
    if (is_out_of_work() || has_surplus()) {
      took(is_out_of_work() ? "retire out of work" : "retire above maximum");
      retire(worker);
      return;
    }
    const auto age = [](const auto& entry) { return std::abs(entry.first.second); };
    const Id oldest = std::ranges::min_element(s_.queue, {}, age)->second;
    const Id next = s_.queue.begin()->second;
    took(next == oldest                   ? (s_.run_state == RunState::running ? "dequeue" : "dequeue in shutdown")
         : s_.config.order == Order::lifo ? "dequeue newest"
                                          : "dequeue by priority");
    emit({.kind = Kind::dequeue, .worker = worker, .task = next});
    start(worker);
  }

  void retire(Id worker) {
    emit({.kind = Kind::retire, .worker = worker});
    emit({.kind = Kind::deregister, .worker = worker});
  }

  void try_terminate() {
    if (s_.run_state >= RunState::tidying || !is_out_of_work() || s_.count() != 0) return;
    took(s_.run_state == RunState::stop ? "terminate from stop" : "terminate from shutdown");
    emit({.kind = Kind::tidy});
    ++figures_.terminated_calls;
    emit({.kind = Kind::terminate});
  }

  // ---- Bookkeeping ----

  void take_figures() {
    figures_.state = s_.run_state;
    figures_.pool_size = s_.pool_size();
    figures_.active = s_.workers_in(Phase::running);
    figures_.queued = static_cast<int>(s_.queue.size());
    figures_.tasks = figures_.completed + figures_.active + figures_.queued;
    figures_.running.clear();
    figures_.interrupted.clear();
    for (const auto& [id, worker] : s_.workers) {
      if (worker.phase == Phase::running) figures_.running.insert(worker.task);
      if (worker.interrupted) figures_.interrupted.insert(worker.task);
    }
  }

  template <class Predicate>
  [[nodiscard]] std::optional<Id> find_worker(Predicate matches) const {
    for (const auto& [id, worker] : s_.workers) {
      if (matches(worker)) return id;
    }
    return std::nullopt;
  }

  Answer took(std::string_view branch, Answer answer = Answer::ok) {
    if (!all_branches().contains(branch)) throw std::logic_error("unlisted branch: " + std::string(branch));
    pool_.branches.insert(branch);
    return answer;
  }

  void emit(const Event& event) {
    Step next = step(std::move(s_), event);
    s_ = std::move(next.state);
    require_no_violation(next.verdict);
  }

  static void require_no_violation(const Verdict& verdict) {
    if (verdict.violation)
      throw std::logic_error("the settled mode broke a rule: " + std::string(verdict.violation->rule));
  }

  Settled& pool_;
  State& s_;
  Figures& figures_;
};

}  // namespace

const std::set<std::string_view>& all_branches() {
  // clang-format off
  static const std::set<std::string_view> branches{
      "core worker", "core worker beside an idle one", "hand off", "enqueue", "rescue at count 0", "grow past core",
      "reject as saturated", "reject as shut down", "abort", "caller runs", "discard", "discard oldest",
      "discard oldest, with none to drop", "policy drops after shutdown",
      "dequeue", "dequeue in shutdown", "dequeue newest", "dequeue by priority",
      "finish", "throw, replaced", "throw, not replaced", "helper in shutdown",
      "time out", "core times out", "core outlasts keep-alive", "retire above maximum", "retire out of work",
      "reconfigure", "raised core starts a worker", "sizes out of range", "core above maximum",
      "prestart", "prestart refused", "remove", "remove refused",
      "shutdown", "stop", "stop after shutdown", "shut down again", "interrupt", "drain",
      "terminate from shutdown", "terminate from stop"};
  // clang-format on
  return branches;
}

bool is_allowed(const Settled& pool, const Command& command) {
  const bool is_running = pool.figures.running.contains(command.task);
  if (command.verb == Verb::finish || command.verb == Verb::throw_) return is_running;
  if (command.verb == Verb::execute) return !is_running && !pool.state.rank_of.contains(command.task);
  return true;
}

Settled apply(Settled pool, const Command& command) {
  Settling(pool).run(command);
  return pool;
}

}  // namespace tpe::model
