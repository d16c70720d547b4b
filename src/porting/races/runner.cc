#include "src/porting/races/runner.h"

#include <algorithm>
#include <deque>
#include <map>

#include "src/engine/scheduler.h"
#include "src/porting/adapter.h"

namespace tpe::audit {
namespace {

using Move = engine::Option::Move;
using model::Property;

constexpr std::size_t most_turns = 4000;  // so that a request to take them all again fits a line

// The caller moves only when nobody else can.
class CallerLast final : public engine::Strategy {
 public:
  explicit CallerLast(std::size_t caller) : caller_(caller) {}

  std::size_t choose(std::span<const engine::Option> options, const engine::Subject& /*subject*/) override {
    const auto rank = [this](const engine::Option& option) {
      return std::pair(option.thread == caller_, option.thread);
    };
    return static_cast<std::size_t>(std::ranges::min_element(options, {}, rank) - options.begin());
  }

 private:
  const std::size_t caller_;
};

}  // namespace

class PortRunner::Run final : engine::Observer {
 public:
  Run(PortRunner& runner, Points points)
      : judge(runner.program_), runner_(runner), program_(runner.program_), points_(points) {
    while (threads_.size() < program_.thread_count()) add_thread(engine::Scheduler::Starter::host);
    runner_.port_.begin_run();
    runner_.census_.begin_run();
  }

  void go(engine::Strategy& strategy) {
    if (!program_.scenario.setup.empty()) run_alone(program_.setup_thread());
    if (race(strategy) && runner_.endings_cleaned_up_.insert(ending()).second) clean_up();
  }

  PortWatch judge;

 private:
  static inline const Point start_point{};

  struct Thread {
    const Point* point = &start_point;
    bool is_admitted = false;  // its part of the run has come
    bool can_go_on = false;
    bool has_timed_out = false;
  };

  // ---- The three parts of a run ----

  void run_alone(std::size_t caller) {
    CallerLast strategy(caller);
    admit(caller);
    scheduler_.begin_phase(&strategy, engine::Until::quiet, {});
    while (scheduler_.choose_next()) take(Turn::How::go);
  }

  // Returns false if the strategy has no more use for this run.
  bool race(engine::Strategy& strategy) {
    for (std::size_t i = 0; i < program_.setup_thread(); ++i) admit(i);
    scheduler_.begin_phase(&strategy, engine::Until::final_rest, {program_.scenario.faults.spawn_failures});
    is_racing_ = true;
    for (std::size_t before = 0; const auto option = scheduler_.choose_next(); before = scheduler_.current_thread()) {
      if (strategy.is_finished()) return false;
      if (option->preempts) judge.note(before, "(waits at " + threads_[before].point->text() + ")");
      advance(option->move == Move::time_out ? Turn::How::time_out : Turn::How::go);
    }
    is_racing_ = false;
    return true;
  }

  // Whatever the race left behind, the pool must still run its tasks and terminate.
  void clean_up() {
    run_alone(program_.clean_up_thread());
    if (judge.state().run_state != model::RunState::terminated) run_alone(program_.last_resort_thread());
    for (std::size_t i = 0; i < threads_.size(); ++i) {
      judge.require_of_thread(!threads_[i].is_admitted || threads_[i].point->kind == Point::Kind::end,
                              Property::every_call_returns, "once the pool has terminated, every thread ends", i);
    }
  }

  // Clean-up costs as much as a race, and thousands of races end alike.
  engine::Fingerprint ending() {
    engine::Fingerprint whole = judge.state_fingerprint();
    for (const Thread& thread : threads_)
      whole.add(thread.point->object + static_cast<std::uint64_t>(thread.point->kind));
    return whole;
  }

  // ---- What the scheduler is told, and asks ----

  void add_thread(engine::Scheduler::Starter starter) {
    Thread& thread = threads_.emplace_back(Thread{.is_admitted = starter != engine::Scheduler::Starter::host});
    scheduler_.announce(scheduler_.add_thread(starter), operation_of(thread));
  }

  void admit(std::size_t thread) { threads_[thread].is_admitted = threads_[thread].can_go_on = true; }

  engine::Operation operation_of(Thread& thread) {
    using Use = engine::Operation::Use;
    const Point& point = *thread.point;
    return {point.kind == Point::Kind::start ? nullptr : &versions_[point.object],
            point.kind == Point::Kind::read ? Use::read : Use::write,
            {.until_set = &thread.can_go_on,
             .timed_out = point.kind == Point::Kind::timed_park ? &thread.has_timed_out : nullptr}};
  }

  engine::Fingerprint fingerprint() override {
    engine::Fingerprint whole = judge.state_fingerprint();
    for (const Thread& thread : threads_) whole.add(thread.can_go_on ? 1 : 0);
    return whole;
  }

  void on_rest(bool time_outs_pending) override {
    for (std::size_t i = 0; i < threads_.size(); ++i) {
      if (threads_[i].point->kind != Point::Kind::lock) continue;
      judge.note(i, "(waits at " + threads_[i].point->text() + ")");
      judge.require_of_thread(false, Property::every_call_returns, "at rest, no thread waits for a lock", i);
    }
    judge.take_in_rest(is_racing_ && !time_outs_pending ? model::Rest::final : model::Rest::time_outs_pending);
  }

  // ---- The current thread's turns ----

  // Takes the turn, and those after it before which a switch would show nothing new: a thread's first, and a spawn.
  void advance(Turn::How how) {
    const Thread& thread = threads_[scheduler_.current_thread()];
    const bool is_starting = thread.point->kind == Point::Kind::start;
    take(how);
    if (is_starting && thread.can_go_on && thread.point->kind < Point::Kind::timed_park) take(Turn::How::go);
    while (thread.point->kind == Point::Kind::spawn && thread.can_go_on) {
      const bool fails = scheduler_.decide_whether_start_fails();
      if (fails) judge.on_failed_spawn(scheduler_.current_thread());
      take(fails ? Turn::How::fail : Turn::How::go);
    }
  }

  void take(Turn::How how) {
    const std::size_t index = scheduler_.current_thread();
    Thread& thread = threads_[index];
    judge.require_of_thread(++turns_ <= most_turns, Property::every_call_returns,
                            "a run comes to rest within 4,000 turns", index);
    const Point& from = *thread.point;
    if (points_ == Points::shown && from.kind != Point::Kind::start) judge.note(index, ". " + from.text());
    if (how != Turn::How::go) judge.note(index, how == Turn::How::fail ? "(no thread to be had)" : "(time-out fires)");
    const Reply& reply = runner_.port_.take({index, how});
    runner_.census_.add(program_, index, from, reply);
    scheduler_.learn({reply.digest, 0});
    scheduler_.commit(scheduler_.next_of(index));
    thread.point = &reply.point;
    scheduler_.announce(index, operation_of(thread));
    judge.take_in_reply(index, reply);
    update_ready(reply);
  }

  void update_ready(const Reply& reply) {
    for (Thread& thread : threads_) thread.can_go_on = false;
    for (const std::size_t ready : reply.ready) {
      while (ready >= threads_.size()) {
        judge.name_worker_thread(threads_.size(), scheduler_.current_thread());
        add_thread(engine::Scheduler::Starter::current_thread);
      }
      threads_[ready].can_go_on = threads_[ready].is_admitted && threads_[ready].point->kind != Point::Kind::end;
    }
    // Or a thread could be left out of every run, and the rest would pass without it.
    for (std::size_t i = 0; i < threads_.size(); ++i) {
      const Point::Kind kind = threads_[i].point->kind;
      const bool can_block = kind != Point::Kind::start && kind != Point::Kind::read && kind != Point::Kind::spawn;
      if (can_block || std::ranges::count(reply.ready, i) > 0) continue;
      throw AdapterFailure("\"ready\" leaves out thread " + std::to_string(i) + ", which cannot be blocked at " +
                           threads_[i].point->text());
    }
  }

  PortRunner& runner_;
  const Program& program_;
  const Points points_;
  engine::Scheduler scheduler_{*this};
  std::deque<Thread> threads_;
  std::map<std::uint64_t, engine::Fingerprint> versions_;  // by object
  std::size_t turns_ = 0;
  bool is_racing_ = false;
};

PortRunner::Result PortRunner::run(engine::Strategy& strategy, Points points) {
  engine::Recorder recorder(strategy);
  Run run(*this, points);
  Result result;
  try {
    run.go(recorder);
  } catch (const PortWatch::Failure& failure) {
    result.failure = failure;
  } catch (const AdapterFailure& failure) {
    result.adapter_failure = failure.what();
  }
  result.schedule = recorder.schedule();
  result.history = std::move(run.judge.history());
  result.has_run_a_task = run.judge.has_run_a_task();
  return result;
}

}  // namespace tpe::audit
