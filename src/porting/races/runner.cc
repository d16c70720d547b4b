#include "src/porting/races/runner.h"

#include <algorithm>
#include <map>

#include "src/check/model_fingerprint.h"
#include "src/porting/adapter.h"

namespace tpe::audit {
namespace {

using Move = sim::Option::Move;
using Kind = Point::Kind;
using model::Property;

constexpr std::size_t most_turns = 4000;  // so that a request to take them all again fits a line

}  // namespace

class PortRunner::Run final : public sim::Subject {
 public:
  Run(PortRunner& runner, sim::Strategy& strategy, const Watch& watch)
      : judge(runner.program_),
        runner_(runner),
        program_(runner.program_),
        strategy_(strategy),
        watch_(watch),
        threads_(program_.thread_count()) {
    runner_.port_.begin_run();
  }

  void go() {
    if (!program_.scenario.setup.empty()) run_alone(program_.setup_thread());
    if (race() && runner_.endings_cleaned_up_.insert(ending()).second) clean_up();
  }

  // As the simulator's: a thread's history is what it has read, and an object's version is its last writer's history.
  [[nodiscard]] sim::Fingerprint fingerprint() const override {
    sim::Fingerprint whole = fingerprint_of(judge.state());
    for (const Thread& thread : threads_) {
      whole.add(thread.history);
      whole.add(thread.is_ready ? 1 : 0);
    }
    whole.add(can_go_on(latest_) ? latest_ + 1 : 0);
    return whole;
  }

  Judge judge;

 private:
  static inline const Point start_point{};

  struct Thread {
    const Point* point = &start_point;
    bool is_ready = true;
    bool is_admitted = false;  // its part of the run has come
    sim::Fingerprint history{};
  };

  // ---- The three parts of a run ----

  // One schedule: the caller moves only when nobody else can, and no time-out fires.
  void run_alone(std::size_t caller) {
    threads_[caller].is_admitted = true;
    for (;;) {
      std::size_t next = 0;
      while (next < threads_.size() && (next == caller || !can_go_on(next))) ++next;
      if (next == threads_.size() && !can_go_on(caller)) return check_rest(model::Rest::time_outs_pending);
      take({next == threads_.size() ? caller : next});
    }
  }

  // Returns false if the strategy has no more use for this run.
  bool race() {
    for (std::size_t i = 0; i < program_.setup_thread(); ++i) threads_[i].is_admitted = true;
    spawn_failures_left_ = program_.scenario.faults.spawn_failures;
    for (;;) {
      std::vector<sim::Option> options = runnable();
      const bool is_at_rest = options.empty();
      add_time_outs(options);
      if (is_at_rest) check_rest(options.empty() ? model::Rest::final : model::Rest::time_outs_pending);
      if (options.empty()) return true;
      const sim::Option option = decide(options);
      if (watch_.is_pointless && watch_.is_pointless()) return false;
      if (option.preempts) judge.note(latest_, "(waits at " + threads_[latest_].point->text() + ")");
      advance({option.thread, option.move == Move::time_out ? Turn::How::time_out : Turn::How::go});
    }
  }

  // Whatever the race left behind, the pool must still run its tasks and terminate.
  void clean_up() {
    run_alone(program_.clean_up_thread());
    if (judge.state().run_state != model::RunState::terminated) run_alone(program_.last_resort_thread());
    for (std::size_t i = 0; i < threads_.size(); ++i) {
      judge.require(!threads_[i].is_admitted || threads_[i].point->kind == Kind::end, Property::every_call_returns,
                    "once the pool has terminated, every thread ends", i);
    }
  }

  // Clean-up costs as much as a race, and thousands of races end alike.
  [[nodiscard]] sim::Fingerprint ending() const {
    sim::Fingerprint whole = fingerprint_of(judge.state());
    for (const Thread& thread : threads_)
      whole.add(thread.point->object + static_cast<std::uint64_t>(thread.point->kind));
    return whole;
  }

  void check_rest(model::Rest rest) {
    for (std::size_t i = 0; i < threads_.size(); ++i) {
      if (threads_[i].point->kind != Kind::lock) continue;
      judge.note(i, "(waits at " + threads_[i].point->text() + ")");
      judge.require(false, Property::every_call_returns, "at rest, no thread waits for a lock", i);
    }
    judge.check_rest(rest);
  }

  // ---- Choices ----

  [[nodiscard]] bool can_go_on(std::size_t thread) const {
    return thread < threads_.size() && threads_[thread].is_admitted && threads_[thread].is_ready;
  }

  [[nodiscard]] std::vector<sim::Option> runnable() const {
    std::vector<sim::Option> options;
    if (can_go_on(latest_)) options.push_back({Move::run, latest_, false});
    for (std::size_t i = 0; i < threads_.size(); ++i) {
      if (can_go_on(i) && i != latest_) options.push_back({Move::run, i, can_go_on(latest_)});
    }
    return options;
  }

  // Offered even to a thread that has been woken, since the clock can win that race.
  void add_time_outs(std::vector<sim::Option>& options) const {
    for (std::size_t i = 0; i < threads_.size(); ++i) {
      if (threads_[i].point->kind != Kind::timed_park) continue;
      options.push_back({Move::time_out, i, can_go_on(latest_) && i != latest_});
    }
  }

  sim::Option decide(const std::vector<sim::Option>& options) {
    return options.at(options.size() > 1 ? strategy_.choose(options, *this) : 0);
  }

  // Takes the turn, and those after it before which a switch would show nothing new: a thread's first, and a spawn.
  void advance(Turn turn) {
    const std::size_t thread = turn.thread;
    const bool is_starting = threads_[thread].point->kind == Kind::start;
    take(turn);
    if (is_starting && can_go_on(thread) && threads_[thread].point->kind < Kind::timed_park) take({thread});
    while (threads_[thread].point->kind == Kind::spawn && can_go_on(thread)) {
      const bool fails =
          spawn_failures_left_ > 0 &&
          decide({{Move::start_thread, thread}, {Move::fail_to_start, thread}}).move == Move::fail_to_start;
      if (fails) --spawn_failures_left_;
      take({thread, fails ? Turn::How::fail : Turn::How::go});
    }
  }

  // ---- One turn ----

  void take(Turn turn) {
    latest_ = turn.thread;
    judge.require(++turns_ <= most_turns, Property::every_call_returns, "a run comes to rest within 4,000 turns",
                  latest_);
    const Point& from = *threads_[latest_].point;
    if (watch_.shows_points && from.kind != Kind::start) judge.note(latest_, ". " + from.text());
    if (turn.how != Turn::How::go)
      judge.note(latest_, turn.how == Turn::How::fail ? "(no thread to be had)" : "(time-out fires)");
    const Reply& reply = runner_.port_.take(turn);
    runner_.census_.add(from, reply);
    extend_history(turn, reply);
    threads_[latest_].point = &reply.point;
    judge.take_in(latest_, reply);
    update_ready(reply);
  }

  void extend_history(Turn turn, const Reply& reply) {
    Thread& thread = threads_[turn.thread];
    thread.history.add(reply.digest + static_cast<std::uint64_t>(turn.how));
    if (thread.point->kind == Kind::start) return;
    sim::Fingerprint& version = versions_[thread.point->object];
    thread.history.add(version);
    if (thread.point->kind != Kind::read) version = thread.history;
  }

  void update_ready(const Reply& reply) {
    for (Thread& thread : threads_) thread.is_ready = false;
    for (const std::size_t ready : reply.ready) {
      while (ready >= threads_.size()) {
        judge.name_worker_thread(threads_.size(), latest_);
        threads_.push_back({.is_ready = false, .is_admitted = true, .history = threads_[latest_].history});
      }
      threads_[ready].is_ready = threads_[ready].point->kind != Kind::end;
    }
    // Or a thread could be left out of every run, and the rest would pass without it.
    for (std::size_t i = 0; i < threads_.size(); ++i) {
      const Kind kind = threads_[i].point->kind;
      if (threads_[i].is_ready || (kind != Kind::start && kind != Kind::read && kind != Kind::spawn)) continue;
      throw AdapterFailure("\"ready\" leaves out thread " + std::to_string(i) + ", which cannot be blocked at " +
                           threads_[i].point->text());
    }
  }

  PortRunner& runner_;
  const Program& program_;
  sim::Strategy& strategy_;
  const Watch& watch_;
  std::vector<Thread> threads_;
  std::map<std::uint64_t, sim::Fingerprint> versions_;  // by object
  std::size_t latest_ = program_.last_resort_thread();
  std::size_t turns_ = 0;
  int spawn_failures_left_ = 0;
};

PortRunner::Result PortRunner::run(sim::Strategy& strategy, const Watch& watch) {
  sim::Recorder recorder(strategy);
  Run run(*this, recorder, watch);
  Result result;
  try {
    run.go();
  } catch (const Judge::Failure& failure) {
    result.failure = failure;
  } catch (const AdapterFailure& failure) {
    result.adapter_failure = failure.what();
  }
  result.schedule = recorder.schedule();
  result.history = run.judge.history();
  result.has_run_a_task = run.judge.has_run_a_task();
  return result;
}

}  // namespace tpe::audit
