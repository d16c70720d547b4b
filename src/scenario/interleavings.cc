#include "src/scenario/interleavings.h"

#include <stdexcept>
#include <utility>

#include "src/scenario/configs.h"
#include "src/scenario/shrink.h"

namespace tpe::audit {
namespace {

using Verb = Op::Verb;
using Body = TaskSpec::Body;

// Its members draw from RapidCheck, and so run only inside a generator.
class ProgramBuilder {
 public:
  Scenario build() {
    Scenario scenario;
    scenario.config = pick_config();
    scenario.policy = static_cast<Scenario::Policy>(one_in(2) ? pick(1, 5) : 0);
    scenario.faults = {one_in(4) ? 3 : 0, one_in(4) ? 2 : 0};
    for (int i = pick(0, 2); i > 0; --i) scenario.setup.push_back(call(one_in(3) ? Verb::prestart : Verb::execute));
    scenario.threads.resize(static_cast<std::size_t>(pick(2, 4)));
    for (std::vector<Op>& thread : scenario.threads) {
      for (int i = pick(1, 4); i > 0; --i) thread.push_back(call(any_verb()));
    }
    return scenario;
  }

 private:
  static Verb any_verb() {
    static const rc::Gen<Verb> verbs = rc::gen::weightedElement<Verb>({{40, Verb::execute},
                                                                       {10, Verb::submit},
                                                                       {1, Verb::invoke_all},
                                                                       {1, Verb::invoke_any},
                                                                       {1, Verb::collect},
                                                                       {3, Verb::get},
                                                                       {6, Verb::cancel},
                                                                       {5, Verb::remove},
                                                                       {8, Verb::release},
                                                                       {2, Verb::purge},
                                                                       {7, Verb::resize},
                                                                       {2, Verb::core_timeout},
                                                                       {2, Verb::prestart},
                                                                       {7, Verb::shutdown},
                                                                       {5, Verb::shutdown_now},
                                                                       {3, Verb::await_idle},
                                                                       {1, Verb::await_termination},
                                                                       {2, Verb::close}});
    return *verbs;
  }

  Op call(Verb verb, bool inside_task = false) {
    Op op{verb};
    const std::vector<std::string>& targets = verb == Verb::get || verb == Verb::cancel ? futures_ : removable_;
    if ((op.has_target() && targets.empty()) || (inside_task && op.waits_for_tasks())) op.verb = Verb::execute;
    if (op.has_target())
      op.target = targets.at(static_cast<std::size_t>(pick(1, static_cast<int>(targets.size())) - 1));
    if (op.creates_tasks()) op.tasks.push_back(task(op, inside_task));
    if (op.is_batch()) op.tasks.push_back(task(op, inside_task));
    if (op.verb == Verb::resize) {
      const model::Sizes sizes = pick_sizes();
      op.core = sizes.core;
      op.maximum = sizes.maximum;
    }
    op.flag = one_in(2);
    return op;
  }

  TaskSpec task(const Op& maker, bool inside_task) {
    const int number = tasks_++;
    TaskSpec spec{std::string(static_cast<std::size_t>((number / 26) + 1), static_cast<char>('A' + (number % 26)))};
    if (!maker.is_batch()) removable_.push_back(spec.name);
    if (maker.verb == Verb::submit) futures_.push_back(spec.name);
    if (!maker.is_batch() && one_in(4)) spec.priority = pick(1, 2);
    if (one_in(2)) spec.body = static_cast<Body>(pick(1, inside_task ? 2 : 3));
    if (spec.body == Body::calls) spec.call = std::make_shared<Op>(call(any_verb(), true));
    return spec;
  }

  int tasks_ = 0;
  std::vector<std::string> removable_;
  std::vector<std::string> futures_;
};

rc::Gen<Scenario> scenarios() {
  return rc::gen::shrink(rc::gen::noShrink(rc::gen::exec([] { return ProgramBuilder().build(); })),
                         [](const Scenario& scenario) { return rc::seq::fromContainer(smaller_than(scenario)); });
}

rc::Gen<sim::LooseSchedule> schedules() {
  const auto below = [](std::size_t limit) {
    return rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, limit));
  };
  return rc::gen::apply(
      [](const std::vector<std::pair<std::size_t, std::size_t>>& switches, const std::vector<std::size_t>& spawns) {
        return sim::LooseSchedule{{switches.begin(), switches.end()}, {spawns.begin(), spawns.end()}};
      },
      rc::gen::container<std::vector<std::pair<std::size_t, std::size_t>>>(rc::gen::pair(below(300), below(6))),
      rc::gen::resize(4, rc::gen::container<std::vector<std::size_t>>(below(5))));
}

}  // namespace

Interleavings check_interleavings(std::uint64_t seed, int count, Tally& tally) {
  Interleavings result;
  const auto cases = rc::gen::pair(scenarios(), schedules());
  const auto failure = check_seeded("interleavings", seed, count, [&] {
    const auto [scenario, schedule] = *cases;
    const bool is_shrinking = result.counterexample.has_value();
    sim::FollowLoosely strategy(schedule);
    const RunResult run = run_scenario(scenario, strategy, {.tally = is_shrinking ? nullptr : &tally});
    if (!is_shrinking) ++result.checked;
    if (run.violation) result.counterexample = {scenario, run.schedule, run.violation};
    return !run.violation;
  });
  if (failure && !result.counterexample) throw std::logic_error("the harness failed: " + *failure);
  if (result.counterexample) result.counterexample = shrink_by_search(*result.counterexample);
  return result;
}

Scenario generate_scenario(std::uint64_t seed) { return scenarios()(rc::Random(seed), rc::kNominalSize).value(); }

}  // namespace tpe::audit
