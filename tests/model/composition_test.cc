// Each rule of the model of futures, timers and coroutines refuses some history.
#include <fstream>
#include <set>
#include <string>
#include <vector>

#include "model/composition/judge.h"
#include "tests/support/cppunit.h"

namespace tpe::model::composition {
namespace {

using enum Happening;
using enum Maker;

struct Refusal {
  std::string rule;  // part of its text
  std::vector<Work> works;
  std::vector<Event> history;  // the model accepts all but the last
  Setup setup{};
};

constexpr Setup server{.preset = Preset::small_server};
constexpr Ending value{How::value, 0};
constexpr Ending failure{How::failure, 0};

Event step(Verb verb) { return {.what = stepped, .work = 0, .verb = verb}; }
Event count(Happening what, int number) { return {.what = what, .work = 0, .number = number}; }

std::vector<Refusal> refusals() {
  const Event begins{began, 0};
  const Event fails{ended, 0, failure};
  const Event lets_go{captures_gone, 0};
  const Event wins{cancel_won, 0};
  const Event rest{at_rest};
  const Event end{over};
  const std::vector<Work> task{Work{submit}};
  const std::vector<Work> piece{Work{scoped}};
  const Event makes = step(Verb::make);
  const Event makes_next{.what = stepped, .work = 1, .verb = Verb::make};
  return {
      {"only one cancel wins", task, {wins, wins}},
      {"once its inputs and its time come", task, {Event{not_done, 0}}},
      {"do not overlap", {Work{series}}, {begins, begins}},
      {"at most once", task, {begins, fails, begins}},
      {"without its captures", task, {lets_go, begins}},
      {"in the context of the call", {Work{timer}}, {count(began, 7)}, {.decorates = true}},
      {"only by a cancel of its own",
       {{submit}, {on_done, Body::returns, {0}}},
       {step(Verb::interrupt), {saw_interrupt, 1}}},
      {"lives until its body has ended", task, {begins, lets_go}},
      {"rounds in its middle", task, {count(rounds_alive, rounds_in_loop)}},
      {"ends as its body or its input did", task, {begins, fails, lets_go, {observed, 0, value}}},
      {"and of the work beneath it",
       {{submit}, {then, Body::returns, {0}}},
       {begins, fails, {captures_gone, 1}, {observed, 1, failure}}},
      {"is never rejected", task, {Event{refused, 0}}, server},
      {"only once", task, {begins, fails, {reported, nothing, failure}, {reported, nothing, failure}}},
      {"has woken the body", {Work{submit, Body::sleeps}}, {begins, step(Verb::interrupt), wins, rest}},
      {"each failure of a series", {Work{series}}, {begins, fails, rest}},
      {"while the pool could grow", task, {count(threads, 1), count(tasks_queued, 1)}, server},
      {"gets one thread", task, {count(most_threads, 2)}, server},
      {"holds no memory", task, {lets_go, count(quiet, 1)}},
      {"every capture is gone", task, {end}},
      {"a callback is called", {{promise}, {on_done, Body::returns, {0}}}, {{captures_gone, 1}, end}},
      {"that nobody reads", task, {begins, fails, lets_go, end}, server},
      {"until the limit has passed", {{promise}, {within, Body::returns, {0}}}, {{observed, 1, {How::timed_out}}}},
      {"is no longer pending", task, {count(timers_pending, 1)}},
      {"ends as its source did", {{promise}, {share, Body::returns, {0}}}, {{observed, 1, {How::cancelled}}}},
      {"only while it has room", {{scoped}, {scoped}}, {makes, {made, 0}, makes_next, {made, 1}}, {.scope_limit = 1}},
      {"only try_submit is refused", piece, {makes, {refused, 0}}},
      {"only what a piece has failed with", piece, {makes, lets_go, {joined, nothing, failure}}},
      {"throws if a piece has failed", piece, {makes, begins, fails, lets_go, {joined}}},
      {"once its grace has passed", piece, {step(Verb::close_scope), count(closed, 0)}},
      {"the work of its own tasks", piece, {Event{shut_out, 0}}},
      {"all the scope's work has stopped", piece, {makes, {scope_gone}}},
      {"those before it are over", {{strand_submit}, {strand_submit}}, {makes, makes_next, begins, {began, 1}}},
  };
}

std::size_t rules_in_the_source() {
  std::ifstream file("model/composition/judge.cc");
  std::size_t rules = 0;
  for (std::string line; std::getline(file, line);) {
    const std::size_t start = line.find_first_not_of(' ');
    if (start != std::string::npos && line.substr(start).starts_with("require")) ++rules;
  }
  return rules;
}

TEST(every_rule_refuses_a_history) {
  std::set<std::string> rules;
  for (const auto& [rule, works, history, setup] : refusals()) {
    const Program program{setup, works, {{Verb::make, 0}}};
    CPPUNIT_ASSERT_MESSAGE(rule, !judge(program, {history.begin(), history.end() - 1}).violation);
    const Verdict verdict = judge(program, history);
    CHECK_CONTAINS(*rules.emplace(verdict.violation ? verdict.violation->rule : "none").first, rule);
  }
  CHECK_EQUAL(rules.size(), rules_in_the_source());
}

}  // namespace
}  // namespace tpe::model::composition
