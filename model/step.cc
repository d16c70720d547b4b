// One function for each kind of event, named after it: first its guards, then its effect.
#include "model/step.h"

namespace tpe::model {
namespace {

using enum Property;
using Custody = Call::Custody;

class Transition : private Verdict {
 public:
  Transition(State state, const Event& event) : s_(std::move(state)), e_(event) {}

  Step apply() && {
    dispatch();
    if (!violation) remember_this_moment();
    return {std::move(s_), *this};
  }

 private:
#define TPE_DISPATCH(name, ...) \
  case Kind::name: return name();

  void dispatch() {
    switch (e_.kind) { TPE_KINDS(TPE_DISPATCH) }
  }

  // ---- Calls ----

  void call() {
    Call& call = s_.calls.emplace_back(Call{e_.thread, e_.operation, e_.task, e_.priority});
    call.found_tasks_queued = e_.operation == Operation::shutdown_now && !s_.queue.empty();
    call.is_from_own_task = e_.is_from_own_task;
    if (e_.operation != Operation::execute) return;
    const auto has_task = [this](const auto& entry) { return entry.second.task == e_.task; };
    const auto holder = std::ranges::find_if(s_.workers, has_task);
    call.is_given_back = call.spawn_failed = holder != s_.workers.end() && holder->second.phase == Phase::failed;
    uphold(e_.task != no_task && !s_.rank_of.contains(e_.task) && (holder == s_.workers.end() || call.is_given_back),
           one_fate, "execute takes a task that is not already in the pool");
    if (call.is_given_back) holder->second.task = no_task;
  }

  void return_() {
    const Call* call = open_call(e_.operation);
    if (call == nullptr) return;
    const bool might_add_worker = e_.operation == Operation::execute || e_.operation == Operation::add_helper;
    count_test_if(might_add_worker && s_.run_state >= RunState::stop, no_worker_after_stop);
    if (e_.operation == Operation::execute) end_execute(*call);
    if (e_.operation == Operation::shutdown) {
      uphold(s_.run_state >= RunState::shutdown, rejected_after_shutdown, "shutdown leaves the pool shut down");
    }
    if (e_.operation == Operation::shutdown_now) end_shutdown_now(*call);
    if (e_.operation == Operation::await_idle && e_.result) {
      require(call->seen.idle, wait_is_never_early, "await_idle returns true only if the pool has been idle");
    }
    if ((e_.operation == Operation::await_termination && e_.result) || e_.operation == Operation::close) {
      require(s_.run_state == RunState::terminated, wait_is_never_early, "a wait for termination ends in TERMINATED");
    }
    s_.calls.erase(s_.calls.begin() + (call - s_.calls.data()));
  }

  void end_execute(const Call& call) {
    require(call.custody == Custody::pool || call.custody == Custody::rejected, one_fate,
            "execute returns with its task accepted or rejected");
    count_test_if(s_.run_state >= RunState::shutdown,
                  s_.is_open_to(call) ? drain_accepts_own_tasks : rejected_after_shutdown);
    require_if(call.queued_late, !s_.rank_of.contains(call.task), rejected_after_shutdown,
               "execute does not leave a task that it queued after shutdown");
    // From STOP on, shutdown_now is about to take the task.
    const bool is_left_queued = s_.rank_of.contains(call.task) && s_.run_state < RunState::stop;
    require_if(has_failed_to_start(call), !is_left_queued || call.most_other_workers > 0, no_stranded_task,
               "an execute that cannot start a thread, and sees no other worker, takes its task back");
  }

  void end_shutdown_now(const Call& ending) {
    const auto late = std::ranges::count_if(
        s_.calls, [this](const Call& call) { return call.queued_late && s_.rank_of.contains(call.task); });
    count_test_if(ending.found_tasks_queued, stop_drains_the_queue);
    uphold(s_.run_state >= RunState::stop && std::cmp_equal(s_.queue.size(), late), stop_drains_the_queue,
           "shutdown_now leaves the pool stopped, and queued only what an execute is about to withdraw");
    require_if(s_.workers_in(Phase::running) > 0, s_.all_running_are_interrupted(), interrupted_after_stop,
               "shutdown_now interrupts every running task");
    s_.stop_has_returned = true;
  }

  void reject() {
    Call* call = call_with_task(Custody::caller);
    if (call == nullptr) return;
    const bool grew_first = call->seen.count.most >= call->seen.maximum.least;
    const bool saturated = s_.limits_admissions() || (call->seen.queue_full && (grew_first || s_.config.threads_first));
    judge_rejection_for_servers(*call);
    const bool is_true = e_.reason == Reason::saturated   ? saturated && call->seen.running
                         : e_.reason == Reason::shut_down ? s_.run_state >= RunState::shutdown
                                                          : call->spawn_failed;
    require(is_true, execute_order, "a rejection's reason was true during the call");
    require_if(has_failed_to_start(*call) && e_.reason == Reason::saturated,
               call->most_other_workers >= call->seen.maximum.least, execute_order,
               "a task for which no thread could be started is rejected as no_thread, not as saturated");
    call->custody = Custody::rejected;
  }

  [[nodiscard]] bool has_failed_to_start(const Call& call) const {
    return call.spawn_failed && !s_.config.threads_first;
  }

  // ---- Adding a worker ----

  void reserve() {
    Call* call = e_.task == no_task ? open_call(Operation::add_helper) : call_with_task(Custody::caller);
    if (call == nullptr) return;
    const Seen& seen = call->seen;
    uphold(!s_.workers.contains(e_.worker), count_matches_workers, "a reservation is for a new worker");
    uphold(s_.run_state < RunState::stop, no_worker_after_stop, "no worker is reserved from STOP on");
    require_if(!s_.is_open_to(*call), e_.task == no_task && seen.queued_in_shutdown, rejected_after_shutdown,
               "in SHUTDOWN a worker is reserved only to help with queued tasks");
    require(s_.count() < seen.maximum.most, count_within_maximum, "a reservation keeps the count within the maximum");
    require_if(s_.config.threads_first, s_.count() < std::max({seen.most_demand, seen.core.most, 1}),
               growth_follows_demand, "past core, a worker is added only for a task in the demand that has none");
    if (e_.task != no_task) {
      require_if(s_.count() >= seen.core.most, seen.queue_full, execute_order,
                 "a task gets a worker past core only if the queue was full");
      call->custody = Custody::worker_to_be;
    }
    s_.workers[e_.worker] = {.task = e_.task};
    for (Call& open : s_.calls) {
      if (open.thread == e_.thread) open.reserved = e_.worker;
    }
  }

  void register_() {
    Worker* worker = worker_in(Phase::reserved);
    if (worker == nullptr) return;
    uphold(s_.run_state < RunState::stop, no_worker_after_stop, "no worker is registered from STOP on");
    end_reservation(*worker, Custody::pool);
    *worker = {.phase = worker->task == no_task ? Phase::idle : Phase::holding, .task = worker->task};
    s_.out_of_threads = false;
  }

  void roll_back() {
    const Worker* worker = worker_in(Phase::reserved);
    if (worker == nullptr) return;
    end_reservation(*worker, Custody::caller);
    s_.workers.erase(e_.worker);
    if (!e_.had_no_thread) return;
    s_.out_of_threads = true;
    for (Call& call : s_.calls) call.spawn_failed |= call.thread == e_.thread;
  }

  void end_reservation(const Worker& worker, Custody of_first_task) {
    for (Call& call : s_.calls) {
      if (call.task == worker.task && call.custody == Custody::worker_to_be) call.custody = of_first_task;
      if (call.reserved == e_.worker) call.reserved.reset();
    }
  }

  // ---- The queue ----

  Call* offer() {
    Call* call = call_with_task(Custody::caller);
    if (call == nullptr) return nullptr;
    uphold(call->seen.running || call->is_given_back, rejected_after_shutdown,
           "an execute begun after shutdown offers nothing");
    require_if(!s_.config.threads_first, call->seen.count.most >= call->seen.core.least || call->spawn_failed,
               execute_order, "a task is offered only if the core was full");
    call->custody = Custody::pool;
    return call;
  }

  void enqueue() {
    Call* call = offer();
    if (call == nullptr) return;
    require_if(s_.config.capacity != unlimited && !s_.limits_admissions(), !s_.queue_is_full(),
               queue_order_and_capacity, "the queue stays within its capacity");
    call->queued_late = call->is_given_back ? s_.run_state >= RunState::stop : !s_.is_open_to(*call);
    if (s_.is_draining && !call->queued_late) s_.emptied_in_shutdown = false;
    call->most_other_workers = 0;
    s_.enqueue(e_.task, call->priority, e_.gives_way ? 0 : e_.thread);
  }

  void hand_off() {
    offer();
    uphold(s_.config.capacity == 0, queue_order_and_capacity, "only a synchronous queue hands a task over");
    give_task_to_worker();
  }

  void dequeue() {
    leave_queue_in_turn();
    give_task_to_worker();
  }

  void give_task_to_worker() {
    if (Worker* worker = worker_in(Phase::idle)) *worker = {.phase = Phase::holding, .task = e_.task};
  }

  void withdraw() {
    Call* call = call_with_task(Custody::pool);
    if (call == nullptr) return;
    leave_queue();
    call->custody = Custody::caller;
  }

  void drain() {
    require(s_.run_state >= RunState::stop, shutdown_runs_queued_tasks, "tasks are drained only from STOP on");
    leave_queue_in_turn();
  }

  void drop() { leave_queue(); }

  void leave_queue_in_turn() {
    if (s_.config.order == Order::stealing && s_.rank_of.contains(e_.task)) return leave_lane_in_turn();
    const bool has_choice = s_.rank_of.contains(e_.task) && s_.queue.size() > 1 && s_.config.order != Order::any;
    require_if(has_choice, has_choice && s_.queue.begin()->second == e_.task, queue_order_and_capacity,
               "tasks leave in the queue's order");
    leave_queue();
  }

  // The tasks that a former worker has left have no order, since another worker may have taken them over.
  void leave_lane_in_turn() {
    const std::int64_t lane = s_.rank_of.at(e_.task).first;
    const auto [oldest, newest] = s_.ends_of(lane);
    const bool is_drained = e_.kind == Kind::drain;
    const bool is_own = !is_drained && std::cmp_equal(lane, e_.worker);
    const bool is_former_workers = lane != outside && !s_.workers.contains(static_cast<Id>(lane));
    const Id due = lane != outside && (is_own || is_drained) ? newest : oldest;
    require_if(oldest != newest && !is_former_workers, e_.task == due, queue_order_and_capacity,
               "a worker or a drain takes the newest of that worker's tasks, and of any others the oldest is taken");
    require_if(!is_drained && !is_own && lane != outside,
               s_.ends_of(static_cast<std::int64_t>(e_.worker)).oldest == no_task, queue_order_and_capacity,
               "a worker steals only when it has no task of its own");
    if (is_own && s_.ends_of(outside).oldest != no_task) {
      require(++s_.overtakes[e_.worker] <= most_overtakes, queue_order_and_capacity,
              "a worker's own tasks do not starve those from outside");
    }
    leave_queue();
  }

  void leave_queue() {
    if (!require(s_.rank_of.contains(e_.task), one_fate, "only a queued task leaves the queue")) return;
    if (!s_.overtakes.empty() && s_.ends_of(outside).oldest == e_.task) s_.overtakes.clear();
    s_.queue.erase(s_.rank_of.extract(e_.task).mapped());
  }

  // ---- Running a task ----

  void start() {
    Worker* worker = worker_in(Phase::holding);
    if (worker == nullptr) return;
    require(worker->task == e_.task, one_fate, "a worker starts the task that it holds");
    require_if(s_.run_state < RunState::stop, !e_.is_interrupted, no_interrupt_before_stop,
               "no task starts interrupted before STOP");
    require_if(s_.stop_has_returned, e_.is_interrupted, interrupted_after_stop,
               "a task that starts after shutdown_now has returned starts interrupted");
    worker->phase = Phase::running;
    worker->interrupted = e_.is_interrupted;
    if (s_.config.order == Order::stealing) worker->thread = e_.thread;
  }

  void interrupt() {
    const auto found = s_.workers.find(e_.worker);
    if (found == s_.workers.end() || found->second.phase != Phase::running) return;  // only a wake-up
    require(s_.run_state >= RunState::stop, no_interrupt_before_stop, "no running task is interrupted before STOP");
    found->second.interrupted = true;
  }

  void finish() {
    if (Worker* worker = worker_in(Phase::running)) *worker = {.phase = e_.threw ? Phase::failed : Phase::idle};
  }

  // ---- Leaving ----

  void time_out() {
    Worker* worker = worker_in(Phase::idle);
    if (worker == nullptr) return;
    require(worker->seen.count.most > worker->seen.kept_when_idle.least, core_is_kept,
            "a wait is timed only above core, or with core time-out");
    *worker = {.phase = Phase::idle, .timed_out = true};
  }

  void give_back() {
    const bool has_task = s_.workers.contains(e_.worker) && s_.workers[e_.worker].task != no_task;
    if (Worker* worker = worker_in(has_task ? Phase::holding : Phase::idle)) worker->phase = Phase::failed;
  }

  void retire() {
    const bool has_failed = s_.workers.contains(e_.worker) && s_.workers[e_.worker].phase == Phase::failed;
    Worker* worker = worker_in(has_failed ? Phase::failed : Phase::idle);
    if (worker == nullptr) return;
    const Seen& seen = worker->seen;
    if (!has_failed && s_.run_state < RunState::stop && !seen.empty_in_shutdown) {
      const bool is_surplus =
          s_.count() > seen.maximum.least || (worker->timed_out && s_.count() > seen.kept_when_idle.least);
      require(is_surplus, core_is_kept,
              "a worker with work to wait for leaves only above the maximum, or timed out above core");
      require_if(s_.count() <= 1, seen.empty_as_last_worker, no_stranded_task,
                 "the last worker times out only if it may have seen the queue empty");
    }
    worker->phase = Phase::retired;
  }

  void deregister() {
    if (worker_in(Phase::retired) != nullptr) s_.workers.erase(e_.worker);
  }

  // ---- The pool as a whole ----

  void reconfigure() {
    require(0 <= e_.sizes.core && e_.sizes.core <= e_.sizes.maximum && e_.sizes.maximum > 0, pool_follows_settings,
            "sizes satisfy 0 <= core <= maximum and 0 < maximum");
    s_.config.sizes = e_.sizes;
  }

  void advance() {
    require(s_.run_state < e_.state && e_.state <= RunState::stop, state_never_falls,
            "a shutdown raises the state, to SHUTDOWN or STOP");
    s_.run_state = e_.state;
    s_.is_draining |= e_.drains;
  }

  void tidy() {
    require(s_.run_state == RunState::shutdown || s_.run_state == RunState::stop, terminated_once,
            "TIDYING is entered once, from SHUTDOWN or STOP");
    require(s_.count() == 0, terminates_at_zero_workers, "TIDYING is entered only at zero workers");
    require_if(s_.run_state != RunState::stop, s_.emptied_in_shutdown, shutdown_runs_queued_tasks,
               "TIDYING is entered from SHUTDOWN only once the queue has been empty");
    s_.run_state = RunState::tidying;
  }

  void terminate() {
    require(s_.run_state == RunState::tidying, terminated_once, "TERMINATED is entered once, from TIDYING");
    s_.run_state = RunState::terminated;
  }

  // ---- The options for servers ----

  void admit() {
    const Call* call = call_with_task(Custody::caller);
    if (call == nullptr) return;
    const std::int64_t limit = std::int64_t{call->seen.maximum.most} + call->seen.capacity.most;
    require_if(s_.limits_admissions() && call->seen.capacity.most != unlimited,
               std::cmp_less(s_.unfinished.size(), limit), saturation_is_exact,
               "a task is admitted only while fewer than maximum + capacity are unfinished");
    s_.unfinished.insert(e_.task);
  }

  void discharge() {
    uphold(s_.unfinished.erase(e_.task) == 1, saturation_is_exact, "only an admitted task is discharged, once");
  }

  void retain() { ++s_.retained; }

  void relieve() { uphold(s_.retained-- > 0, growth_follows_demand, "only a retained task is relieved, once"); }

  void judge_rejection_for_servers(const Call& call) {
    const std::int64_t limit = std::int64_t{call.seen.maximum.least} + call.seen.capacity.least;
    require_if(s_.limits_admissions() && e_.reason == Reason::saturated, call.seen.most_unfinished >= limit,
               saturation_is_exact, "a task is rejected as saturated only if maximum + capacity were unfinished");
    uphold(e_.reason != Reason::shut_down || s_.run_state == RunState::running || !s_.is_open_to(call),
           drain_accepts_own_tasks, "while the pool drains, its own tasks are not rejected as shut down");
  }

  void expire() {
    if (Worker* worker = worker_in(Phase::holding)) *worker = {.phase = Phase::idle};
  }

  void set_capacity() { s_.config.capacity = e_.capacity; }

  // ---- Look-ups, which are guards too ----

  Worker* worker_in(Phase phase) {
    const auto found = s_.workers.find(e_.worker);
    const bool holds = found != s_.workers.end() && found->second.phase == phase;
    uphold(holds, count_matches_workers, "a worker goes through its phases in order");
    return holds ? &found->second : nullptr;
  }

  Call* open_call(Operation operation) {
    const auto innermost = std::ranges::find(s_.calls.rbegin(), s_.calls.rend(), e_.thread, &Call::thread);
    const bool holds = innermost != s_.calls.rend() && innermost->operation == operation;
    uphold(holds, every_call_returns, "an event belongs to its thread's innermost open call");
    return holds ? &*innermost : nullptr;
  }

  Call* call_with_task(Custody custody) {
    Call* call = open_call(Operation::execute);
    if (call == nullptr) return nullptr;
    const bool holds = call->task == e_.task && call->custody == custody;
    uphold(holds, one_fate, "execute gives its own task one fate");
    return holds ? call : nullptr;
  }

  // ---- What may have been seen ----

  void remember_this_moment() {
    const int count = s_.count();
    const bool idle = s_.is_idle();
    for (Call& call : s_.calls) {
      remember(call.seen, count, idle);
      call.seen.running |= s_.is_open_to(call);
      call.most_other_workers = std::max(call.most_other_workers, count - (call.reserved ? 1 : 0));
    }
    for (auto& [id, worker] : s_.workers) {
      if (worker.phase == Phase::idle) remember(worker.seen, count, idle);
    }
    s_.emptied_in_shutdown |= s_.run_state == RunState::shutdown && s_.queue.empty();
  }

  void remember(Seen& seen, int count, bool idle) const {
    const auto widen = [](Range& range, int value) {
      range = {std::min(range.least, value), std::max(range.most, value)};
    };
    widen(seen.count, count);
    widen(seen.core, s_.config.sizes.core);
    widen(seen.maximum, s_.config.sizes.maximum);
    widen(seen.kept_when_idle, s_.config.sizes.kept_when_idle());
    seen.running |= s_.run_state == RunState::running;
    seen.queue_full |= s_.queue_is_full();
    seen.queued_in_shutdown |= s_.run_state == RunState::shutdown && !s_.queue.empty();
    seen.empty_in_shutdown |= s_.run_state == RunState::shutdown && s_.queue.empty();
    // The count is read before the queue, and may have risen and fallen again by the swap.
    seen.empty_as_last_worker |= seen.count.least == 1 && s_.queue.empty();
    seen.idle |= idle;
    if (!s_.config.threads_first) return;
    widen(seen.capacity, s_.config.capacity);
    seen.most_unfinished = std::max(seen.most_unfinished, static_cast<int>(s_.unfinished.size()));
    seen.most_demand = std::max(seen.most_demand, static_cast<int>(s_.unfinished.size()) + s_.retained);
  }

  State s_;
  const Event& e_;
};

}  // namespace

Step step(State state, const Event& event) { return Transition(std::move(state), event).apply(); }

}  // namespace tpe::model
