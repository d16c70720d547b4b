#include "src/audit/interleavings.h"

#include <utility>

#include "src/scenario/configs.h"
#include "src/scenario/options_for.h"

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
    is_stealing_ = one_in(5);
    if (is_stealing_) scenario.config = {scenario.config.sizes, model::Order::stealing};
    scenario.policy = static_cast<Scenario::Policy>(one_in(2) ? pick(1, policy_count - 1) : 0);
    scenario.faults = {one_in(4) ? 3 : 0, one_in(4) ? 2 : 0};
    scenario.stacks = one_in(8) ? pick(1, 2) : 0;
    scenario.deserters = one_in(10) ? pick(1, 3) : 0;
    scenario.allows_deadlock = true;  // random calls often wait for what never comes, through no fault of the pool
    scenario.config.threads_first = one_in(4);
    scenario.removes_on_cancel = one_in(5);
    scenario.keeps_worker_on_error = one_in(8);
    may_linger_ = scenario.stacks == 0;
    can_set_capacity_ = can_set_capacity(scenario.config);
    for (int i = pick(0, 2); i > 0; --i) scenario.setup.push_back(call(one_in(3) ? Verb::prestart : Verb::execute));
    scenario.threads.resize(static_cast<std::size_t>(pick(2, 4)));
    for (std::vector<Op>& thread : scenario.threads) {
      for (int i = pick(1, 4); i > 0; --i) thread.push_back(call(any_verb()));
    }
    return all_ops(scenario).size() <= Scenario::most_calls ? scenario : ProgramBuilder().build();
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
                                                                       {2, Verb::capacity},
                                                                       {2, Verb::prestart},
                                                                       {4, Verb::drain},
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
    if (verb == Verb::capacity) op.capacity = pick(1, 3);
    if ((op.has_target() && targets.empty()) || (verb == Verb::capacity && !can_set_capacity_)) op.verb = Verb::execute;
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
    if (is_stealing_ && !inside_task && one_in(2))
      spec.body = Body::calls;  // or its workers would have no tasks of their own
    if (one_in(12)) spec.body = may_linger_ && one_in(2) ? Body::lingers : Body::holds;
    const int most_calls = is_stealing_ ? 4 : 2;
    for (int i = spec.body == Body::calls ? pick(1, most_calls) : 0; i > 0; --i)
      spec.calls.push_back(call(any_verb(), true));
    return spec;
  }

  int tasks_ = 0;
  bool is_stealing_ = false;
  bool may_linger_ = true;
  bool can_set_capacity_ = true;
  std::vector<std::string> removable_;
  std::vector<std::string> futures_;
};

rc::Gen<Scenario> scenarios() {
  return rc::gen::shrink(rc::gen::noShrink(rc::gen::exec([] { return ProgramBuilder().build(); })),
                         [](const Scenario& scenario) { return rc::seq::fromContainer(smaller_than(scenario)); });
}

rc::Gen<engine::LooseSchedule> schedules() {
  const auto below = [](std::size_t limit) {
    return rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, limit));
  };
  return rc::gen::apply(
      [](const std::vector<std::pair<std::size_t, std::size_t>>& switches, const std::vector<std::size_t>& spawns) {
        return engine::LooseSchedule{{switches.begin(), switches.end()}, {spawns.begin(), spawns.end()}};
      },
      rc::gen::container<std::vector<std::pair<std::size_t, std::size_t>>>(rc::gen::pair(below(300), below(6))),
      rc::gen::resize(4, rc::gen::container<std::vector<std::size_t>>(below(5))));
}

}  // namespace

Interleavings check_interleavings(std::uint64_t seed, int count, Tally& tally) {
  Interleavings result;
  const auto cases = rc::gen::pair(scenarios(), schedules());
  const auto run = [](const std::pair<Scenario, engine::LooseSchedule>& generated, Tally* counts) {
    engine::FollowLoosely strategy(generated.second);
    return run_scenario(generated.first, strategy, {.tally = counts});
  };
  const auto fails = [&](const auto& generated) { return run(generated, nullptr).violation.has_value(); };
  for (rc::Random random(seed); result.checked < count && !result.counterexample; ++result.checked) {
    const auto generated = cases(random.split(), result.checked % (rc::kNominalSize + 1));
    if (!run(generated.value(), &tally).violation) continue;
    const auto smallest = rc::shrinkable::findLocalMin(generated, fails).first;
    const RunResult failure = run(smallest, nullptr);
    result.counterexample = shrink_by_search({smallest.first, failure.schedule, failure.violation});
  }
  return result;
}

Scenario generate_scenario(std::uint64_t seed) { return scenarios()(rc::Random(seed), rc::kNominalSize).value(); }

}  // namespace tpe::audit
