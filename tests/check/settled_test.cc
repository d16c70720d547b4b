// rc::state: command sequences against the settled model, comparing every figure after every command. The pool runs on
// the simulator under a random schedule, so the same test shows that the figures at rest do not depend on it.
#include <rapidcheck.h>
#include <rapidcheck/state.h>

#include "src/check/checker.h"
#include "src/porting/commands.h"
#include "src/porting/protocol.h"
#include "src/sim/strategies.h"
#include "tests/conformance/driven_pool.h"
#include "tests/support/cppunit.h"

namespace tpe::testing {
namespace {

using namespace audit;

using Until = sim::Simulation::Until;

class SimulatedPool {
 public:
  SimulatedPool(const model::Settled& initial, std::uint64_t seed)
      : checker_(initial.state.config, {}), simulation_(checker_), seeds_(seed) {
    driven_ =
        std::make_unique<DrivenPool>(initial, [this](Options& o) { o.thread_factory = checker_.thread_factory(); });
    driven_->on_new_task = [this](TaskId id, model::Id number) { checker_.name_task(id, number); };
  }

  ~SimulatedPool() {
    DrivenPool* driven = driven_.release();  // leaked if the simulation has halted
    run([driven] { std::default_delete<DrivenPool>()(driven); }, Until::final_rest);
  }

  model::Figures perform(const model::Command& command) {
    run([&] { driven_->perform(command); },
        command.verb == model::Command::Verb::expire ? Until::final_rest : Until::quiet);
    if (const auto& violation = checker_.violation()) RC_FAIL(std::string(violation->rule));
    return driven_->figures();
  }

 private:
  void run(std::function<void()> call, Until until) {
    simulation_.spawn(std::move(call));
    sim::Pct strategy(seeds_(), 3, 40);
    simulation_.run(&strategy, until);
  }

  Checker checker_;
  sim::Simulation simulation_;
  std::mt19937_64 seeds_;
  std::unique_ptr<DrivenPool> driven_;
};

std::set<std::string_view> branches_taken;

struct Step final : rc::state::Command<model::Settled, SimulatedPool> {
  explicit Step(const model::Settled& pool) : command(pick_command(pool)) {}

  void checkPreconditions(const model::Settled& pool) const override { RC_PRE(is_allowed(pool, command)); }
  void apply(model::Settled& pool) const override { pool = model::apply(std::move(pool), command); }
  void show(std::ostream& out) const override { out << to_text(command); }

  void run(const model::Settled& before, SimulatedPool& pool) const override {
    const model::Settled after = nextState(before);
    branches_taken.insert(after.branches.begin(), after.branches.end());
    RC_ASSERT(to_text(pool.perform(command)) == to_text(after.figures));
  }

  model::Command command;
};

TEST(every_figure_matches_the_settled_model_after_every_command) {
  setenv("RC_PARAMS", "seed=1 max_success=4000", 1);  // NOLINT(concurrency-mt-unsafe)
  const bool has_passed = rc::check([] {
    model::Settled initial = pick_settled_pool();
    initial.state.config.threads_first = one_in(4);
    SimulatedPool pool(initial, static_cast<std::uint64_t>(pick(0, 1'000'000)));
    rc::state::check(initial, pool, rc::state::gen::execOneOfWithArgs<Step>());
  });
  CHECK(has_passed);
  CHECK(branches_taken == model::all_branches());
}

}  // namespace
}  // namespace tpe::testing
