// Prints each distinct step that the model takes in a sample of audited runs, as a claim in the terms of
// spec/pool.smt2.
#include <iostream>
#include <set>
#include <sstream>

#include "src/scenario/interleavings.h"

namespace tpe::testing {
namespace {

using namespace audit;

using model::Kind;
using model::Phase;

std::string relation_for(Kind kind) {
  if (kind == Kind::hand_off) return "dequeue";
  const std::set changes_the_accounts{Kind::reserve, Kind::register_, Kind::roll_back, Kind::dequeue,
                                      Kind::start,   Kind::finish,    Kind::retire,    Kind::deregister,
                                      Kind::advance, Kind::tidy,      Kind::terminate};
  return changes_the_accounts.contains(kind) ? std::string(model::name_of(kind)) : "stutter";
}

// The checker has compared the state and the count with the real ctl word after each of these events.
std::string as_term(const model::State& state, int tidies, int terminations) {
  std::ostringstream term;
  term << "(pool " << static_cast<int>(state.run_state) << ' ' << state.count();
  for (const Phase phase :
       {Phase::reserved, Phase::idle, Phase::holding, Phase::running, Phase::failed, Phase::retired}) {
    term << ' ' << state.workers_in(phase);
  }
  term << ' ' << tidies - terminations << ' ' << tidies << ')';
  return term.str();
}

void collect_steps(std::uint64_t seed, std::set<std::string>& steps) {
  const Scenario scenario = generate_scenario(seed);
  sim::Pct strategy = pct_for(scenario, seed);
  model::State state{scenario.config};
  int tidies = 0;
  int terminations = 0;
  const RunResult run = run_scenario(scenario, strategy, {.record = true});
  for (const History::Line& line : run.history.lines) {
    if (!line.event) continue;
    const std::string before = as_term(state, tidies, terminations);
    state = model::step(std::move(state), *line.event).state;
    tidies += line.event->kind == Kind::tidy ? 1 : 0;
    terminations += line.event->kind == Kind::terminate ? 1 : 0;
    steps.insert("(" + relation_for(line.event->kind) + " " + before + " " + as_term(state, tidies, terminations) +
                 ")");
  }
}

}  // namespace
}  // namespace tpe::testing

int main() {
  std::set<std::string> steps;
  for (std::uint64_t seed = 1; seed <= 5000; ++seed) tpe::testing::collect_steps(seed, steps);
  for (const std::string& step : steps) std::cout << step << '\n';
}
