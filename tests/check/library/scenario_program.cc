#include "tests/check/library/scenario_program.h"

#include <pthread.h>

#include <chrono>
#include <thread>

#include "src/scenario/player.h"
#include "tpe/check.h"

namespace tpe::testing {
namespace {

using namespace std::chrono_literals;
using audit::Answer;
using audit::Op;
using audit::Role;
using audit::Scenario;

// Its data is plain, so that reading it once the pool is closed tests the pool's own ordering.
class CheckedStage final : audit::Stage {
 public:
  explicit CheckedStage(const Scenario& scenario) : scenario_(scenario) {}

  audit::Player& player() { return player_; }

 private:
  struct Record {
    bool has_captures = false;
    int runs = 0;
    bool is_accepted = false;
  };

  void play_part(Part part, std::vector<Caller> callers) override {
    if (part == Part::take_outcomes) threads_.clear();
    if (part == Part::release_tasks || part >= Part::stop_stuck_tasks ||
        (part == Part::close && !may_have_stuck_task())) {
      callers.front().body();
    } else {
      for (const Caller& caller : callers) start(caller.body);
    }
    if (part != Part::take_outcomes) std::this_thread::sleep_for(part == Part::setup ? 1us : 100h);
  }

  // The failed starts are meant for the pool's threads.
  void start(const std::function<void()>& body) {
    for (;;) {
      try {
        threads_.emplace_back(body);
        return;
      } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      }
    }
  }

  [[nodiscard]] bool may_have_stuck_task() const override { return scenario_.allows_deadlock; }
  void expect(bool holds, model::Property /*property*/, std::string_view rule) override { check::expect(holds, rule); }

  void adjust(Options& options) override {
    options.thread_factory = default_thread_factory();
    options.on_error = [](TaskId /*id*/, const std::exception_ptr& /*error*/) {};
    options.terminated = [this] { ++terminated_calls_; };
  }

  void on_answer(const Op& op, Answer answer) override {
    if (op.verb == Op::Verb::execute)
      record_of(cast_.named(op.tasks.front().name)).is_accepted = answer == Answer::returns;
  }

  void on_outcome_taken(const Role& role, Answer outcome) override {
    check::expect(!record_of(role).has_captures, "a done future's captures are gone");
    check::expect(outcome == Answer::cancelled || record_of(role).runs == 1, "a task that has a result has run");
  }

  void on_handed_back(const Task& task) override {
    check::expect(static_cast<bool>(task), "a drained task can be run");
  }

  void on_task(const Role& role, TaskMoment moment) override {
    if (moment == TaskMoment::made || moment == TaskMoment::destroyed)
      record_of(role).has_captures = moment == TaskMoment::made;
    if (moment == TaskMoment::started) check::expect(++record_of(role).runs == 1, "no task runs twice");
  }

  void on_last_look() override {
    check::expect(terminated_calls_ == 1, "a closed pool has called its terminated hook");
    for (const Record& record : records_) {
      check::expect(!record.has_captures, "a closed pool holds no task");
      check::expect(!record.is_accepted || record.runs == 1 || may_lose_tasks(), "every accepted task has run");
    }
  }

  [[nodiscard]] bool may_lose_tasks() const {
    const auto takes_tasks = [](const Op* op) {
      return op->verb == Op::Verb::remove || op->verb == Op::Verb::shutdown_now ||
             (op->verb == Op::Verb::close && op->flag);
    };
    const bool discards = scenario_.policy != Scenario::Policy::abort && scenario_.policy < Scenario::Policy::block;
    return discards || scenario_.allows_deadlock || scenario_.deserters > 0 ||
           std::ranges::any_of(all_ops(scenario_), takes_tasks);
  }

  Record& record_of(const Role& role) { return records_.at(role.id - 1); }

  const Scenario& scenario_;
  audit::Cast cast_{scenario_};
  std::vector<Record> records_{cast_.size()};
  int terminated_calls_ = 0;
  std::vector<std::jthread> threads_;
  audit::Player player_{scenario_, cast_, *this};
};

audit::Player* playing = nullptr;

int after_join(int error) {
  if (error == 0 && playing != nullptr) playing->on_worker_joined();
  return error;
}

}  // namespace

void play(const Scenario& scenario) {
  CheckedStage stage(scenario);
  playing = &stage.player();
  playing->play();
  playing = nullptr;
}

void forget_abandoned_play() { playing = nullptr; }

}  // namespace tpe::testing

// The linker sends the library's joins here, and not those of std::thread.
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
extern "C" {
decltype(pthread_join) __real_pthread_join, __real_pthread_tryjoin_np;
decltype(pthread_timedjoin_np) __real_pthread_timedjoin_np;

int __wrap_pthread_join(pthread_t thread, void** result) {
  return tpe::testing::after_join(__real_pthread_join(thread, result));
}
int __wrap_pthread_tryjoin_np(pthread_t thread, void** result) {
  return tpe::testing::after_join(__real_pthread_tryjoin_np(thread, result));
}
int __wrap_pthread_timedjoin_np(pthread_t thread, void** result, const timespec* time) {
  return tpe::testing::after_join(__real_pthread_timedjoin_np(thread, result, time));
}
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
