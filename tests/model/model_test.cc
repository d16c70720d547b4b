// Each guard and obligation of the model refuses something. The audit shows the other half: that they accept real runs.
#include <fstream>
#include <iterator>
#include <set>
#include <vector>

#include "model/step.h"
#include "tests/support/cppunit.h"

namespace tpe::model {
namespace {

using enum Kind;
using Events = std::vector<Event>;

Events operator+(Events first, const Events& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Thread, task and worker all have the number `n`.
Events one(Kind kind, Id n = 1, bool yes = false) {
  return {{.kind = kind,
           .thread = n,
           .worker = n,
           .task = n,
           .is_from_own_task = yes,
           .had_no_thread = yes,
           .is_interrupted = yes}};
}
Events calls(Operation operation) { return {{.kind = call, .thread = 9, .operation = operation}}; }
Events returns(Operation operation) { return {{.kind = return_, .thread = 9, .operation = operation, .result = true}}; }
Events reserves_helper(Id n) {
  return calls(Operation::add_helper) + Events{{.kind = reserve, .thread = 9, .worker = n}};
}
Events idle_worker(Id n) { return reserves_helper(n) + one(register_, n) + returns(Operation::add_helper); }
Events holding(Id n) { return one(call, n) + one(reserve, n) + one(register_, n) + one(return_, n); }
Events running(Id n) { return holding(n) + one(start, n); }
Events queued(Id n) { return one(call, n) + one(enqueue, n) + one(return_, n); }
Events admitted(Id n) { return one(call, n) + one(admit, n) + one(enqueue, n) + one(return_, n); }
Config threads_first(int capacity) { return {{0, 1}, Order::fifo, capacity, true}; }
Events advances(RunState state) { return {{.kind = advance, .state = state}}; }
Events resizes(int core, int maximum) { return {{.kind = reconfigure, .sizes = {core, maximum}}}; }

// Task `n` is submitted by the task that worker 1 is running.
Events queued_by_first(Id n) {
  Events events = queued(n);
  for (Event& event : events) event.thread = 1;
  return events;
}
Events takes(Id worker, Id task) { return {{.kind = dequeue, .worker = worker, .task = task}}; }

// Worker 1 runs as many of its own tasks as it may while task 100 waits, and takes one more.
Events overtakes_once_too_often() {
  Events events = running(1) + queued(100);
  for (Id task = 2; task < 2 + most_overtakes; ++task) {
    events = events + queued_by_first(task) + one(finish) + takes(1, task) +
             Events{{.kind = start, .thread = 1, .worker = 1, .task = task}};
  }
  return events + queued_by_first(99) + one(finish) + takes(1, 99);
}

struct Refusal {
  std::string rule;  // part of its text
  Events events;     // the model accepts all but the last; or all, and then refuses to rest
  Config config{{1, 1}};
};

std::vector<Refusal> guards() {
  const Events shutdown = advances(RunState::shutdown);
  const Events stop = advances(RunState::stop);
  const Events stop_now = calls(Operation::shutdown_now) + stop + returns(Operation::shutdown_now);
  const Config core_zero{{0, 2}};
  const Config one_slot{{0, 1}, Order::fifo, 1};
  const Config stealing{{1, 2}, Order::stealing};
  return {
      {"not already in the pool", running(1) + one(call)},
      {"shutdown leaves the pool shut down", calls(Operation::shutdown) + returns(Operation::shutdown)},
      {"only if the pool has been idle", running(1) + calls(Operation::await_idle) + returns(Operation::await_idle)},
      {"ends in TERMINATED", calls(Operation::close) + returns(Operation::close)},
      {"accepted or rejected", one(call) + one(return_)},
      {"queued after shutdown", one(call) + shutdown + one(enqueue) + one(return_), core_zero},
      {"leaves the pool stopped", queued(1) + stop_now, core_zero},
      {"interrupts every running task", running(1) + stop_now},
      {"reason was true", one(call) + one(reject)},
      {"takes its task back",
       one(call, 9) + one(enqueue, 9) + reserves_helper(9) + one(roll_back, 9, true) + returns(Operation::add_helper) +
           one(return_, 9),
       core_zero},
      {"not as saturated", queued(2) + one(call) + one(reserve) + one(roll_back, 1, true) + one(reject), one_slot},
      {"for a new worker", idle_worker(1) + reserves_helper(1), core_zero},
      {"reserved from STOP on", stop + reserves_helper(1)},
      {"only to help", shutdown + reserves_helper(1)},
      {"within the maximum", idle_worker(1) + reserves_helper(2)},
      {"past core", one(call) + one(reserve), core_zero},
      {"registered from STOP on", reserves_helper(1) + stop + one(register_)},
      {"offers nothing", shutdown + one(call) + one(enqueue), core_zero},
      {"only if the core was full", one(call) + one(enqueue)},
      {"within its capacity", queued(1) + one(call, 2) + one(enqueue, 2), one_slot},
      {"only a synchronous queue", idle_worker(1) + one(call) + one(hand_off)},
      {"drained only from STOP on", queued(1) + one(drain), core_zero},
      {"in the queue's order", queued(1) + queued(2) + idle_worker(2) + one(dequeue, 2), core_zero},
      {"the oldest is taken", running(1) + queued_by_first(2) + queued_by_first(3) + idle_worker(2) + takes(2, 3),
       stealing},
      {"steals only when",
       running(1) + running(2) + queued_by_first(3) +
           Events{{.kind = call, .thread = 2, .task = 4},
                  {.kind = enqueue, .thread = 2, .task = 4},
                  {.kind = return_, .thread = 2}} +
           one(finish) + takes(1, 4),
       {{2, 2}, Order::stealing}},
      {"do not starve", overtakes_once_too_often(), stealing},
      {"only a queued task", one(drop)},
      {"the task that it holds", holding(1) + Events{{.kind = start, .worker = 1, .task = 2}}},
      {"starts interrupted before STOP", holding(1) + one(start, 1, true)},
      {"after shutdown_now has returned", holding(1) + stop_now + one(start)},
      {"no running task is interrupted", running(1) + shutdown + one(interrupt)},
      {"a wait is timed only", idle_worker(1) + one(time_out)},
      {"leaves only above the maximum", idle_worker(1) + one(retire), core_zero},
      {"the last worker times out",
       idle_worker(1) + idle_worker(2) + one(time_out, 1) + one(time_out, 2) + queued(3) + one(retire, 1) +
           one(retire, 2),
       core_zero},
      {"0 <= core", resizes(2, 1)},
      {"raises the state", stop + shutdown},
      {"TIDYING is entered once", stop + one(tidy) + one(tidy)},
      {"only at zero workers", reserves_helper(1) + stop + one(tidy)},
      {"once the queue has been empty", queued(1) + shutdown + one(tidy), core_zero},
      {"TERMINATED is entered once", stop + one(terminate)},
      {"its phases in order", idle_worker(1) + one(deregister)},
      {"innermost open call", one(enqueue)},
      {"one fate", one(call) + one(withdraw)},
      {"admitted only while", one(call) + one(admit) + one(call, 2) + one(admit, 2), threads_first(0)},
      {"only an admitted task", one(discharge), threads_first(0)},
      {"rejected as saturated only", one(call) + one(reject), threads_first(0)},
      {"only a retained task", one(relieve), threads_first(0)},
      {"demand that has none", idle_worker(1) + reserves_helper(2), {.sizes = {0, 2}, .threads_first = true}},
      {"while the pool drains", running(1) + Events{{.kind = advance, .drains = true, .state = RunState::shutdown}} +
                                    one(call, 2, true) +
                                    Events{{.kind = reject, .thread = 2, .task = 2, .reason = Reason::shut_down}}},
  };
}

std::vector<Refusal> omissions() {
  const Config core_zero{{0, 2}};
  return {
      {"idle or running", holding(1)},
      {"the queue is empty", queued(1) + advances(RunState::stop), core_zero},
      {"every task is interrupted", running(1) + advances(RunState::stop)},
      {"idle beside a queued task", idle_worker(1) + queued(2)},
      {"a queued task has a worker", queued(1), core_zero},
      {"is TERMINATED", advances(RunState::shutdown)},
      {"no more workers idle", idle_worker(1) + resizes(0, 1)},
      {"cause to wait", calls(Operation::await_idle)},
      {"queued or running count", admitted(1) + one(drop), threads_first(1)},
      {"count in the demand", one(retain), threads_first(1)},
      {"while the pool could grow",
       admitted(1) + idle_worker(1) + one(dequeue) + one(start) + one(discharge) + admitted(2),
       {.sizes = {0, 2}, .threads_first = true}},
  };
}

State after(const Config& config, const Events& events) {
  State state{config};
  for (const Event& event : events) {
    Step next = step(std::move(state), event);
    if (next.verdict.violation) CPPUNIT_FAIL("refused too soon: " + std::string(next.verdict.violation->rule));
    state = std::move(next.state);
  }
  return state;
}

std::string rule_broken(const Verdict& verdict) {
  return verdict.violation ? std::string(verdict.violation->rule) : "none";
}

std::size_t rules_in(const char* path) {
  std::ifstream file(path);
  const std::string source(std::istreambuf_iterator<char>(file), {});
  std::size_t count = 0;
  for (const char* guard : {"require(", "require_if(", "uphold("}) {
    for (std::size_t at = 0; (at = source.find(guard, at)) != std::string::npos; ++at) ++count;
  }
  return count;
}

TEST(every_guard_refuses_an_event) {
  std::set<std::string> rules;
  for (auto [rule, events, config] : guards()) {
    const Event last = events.back();
    events.pop_back();
    CHECK_CONTAINS(*rules.insert(rule_broken(step(after(config, events), last).verdict)).first, rule);
  }
  CHECK_EQUAL(rules.size(), rules_in("model/step.cc"));
}

TEST(every_obligation_refuses_a_rest) {
  std::set<std::string> rules;
  for (const auto& [rule, events, config] : omissions()) {
    CHECK_CONTAINS(*rules.insert(rule_broken(obligations(after(config, events), Rest::final))).first, rule);
  }
  CHECK_EQUAL(rules.size(), rules_in("model/obligations.cc"));
}

bool tests(Property property, const Events& events, const Config& config = {{1, 1}}) {
  const Verdict verdict = step(after(config, {events.begin(), events.end() - 1}), events.back()).verdict;
  return !verdict.violation && verdict.tested.test(static_cast<std::size_t>(property));
}

TEST(a_property_counts_as_tested_only_where_its_premise_holds) {
  using enum Property;
  const Events stop = advances(RunState::stop);
  const Events stop_now = calls(Operation::shutdown_now) + stop + returns(Operation::shutdown_now);
  CHECK(!tests(interrupted_after_stop, running(1)) &&
        tests(interrupted_after_stop, holding(1) + stop_now + one(start, 1, true)));
  CHECK(!tests(interrupted_after_stop, stop_now) && !tests(stop_drains_the_queue, stop_now));
  CHECK(!tests(rejected_after_shutdown, holding(1)) && !tests(every_call_returns, holding(1)));
  const Events tries_helper = calls(Operation::add_helper) + returns(Operation::add_helper);
  CHECK(!tests(no_worker_after_stop, reserves_helper(1)) && tests(no_worker_after_stop, stop + tries_helper));
  CHECK(!tests(queue_order_and_capacity, one(call) + one(enqueue), {{0, 1}}));
  CHECK(tests(queue_order_and_capacity, one(call) + one(enqueue), {{0, 1}, Order::fifo, 1}));
  CHECK(obligations({}, Rest::final).tested.none());
}

TEST(only_a_task_that_is_given_back_may_be_queued_after_shutdown) {
  const State state =
      after({{1, 1}}, holding(1) + advances(RunState::shutdown) + one(give_back) + queued(1) + one(retire));
  CHECK(state.queue.size() == 1 && state.count() == 0);
  CHECK_CONTAINS(rule_broken(step(after({{1, 1}}, running(1)), one(give_back)[0]).verdict), "phases in order");
}

TEST(a_stale_read_is_allowed_only_within_its_call) {
  const Config config{{2, 2}};
  const Events reserves_second = Events{{.kind = reserve, .thread = 9, .worker = 2}};
  CHECK_EQUAL(after(config, idle_worker(1) + calls(Operation::add_helper) + resizes(1, 1) + reserves_second).count(),
              2);
  const State too_late = after(config, idle_worker(1) + resizes(1, 1) + calls(Operation::add_helper));
  CHECK_CONTAINS(rule_broken(step(too_late, reserves_second[0]).verdict), "within the maximum");
}

}  // namespace
}  // namespace tpe::model
