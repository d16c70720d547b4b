// The pool runs on the simulator under a random schedule, which also shows that the figures at rest do not depend on
// it.
#include "src/audit/side_checks.h"
#include "src/engine/explore.h"
#include "src/engine/strategies.h"
#include "src/formats/json.h"
#include "src/porting/commands.h"
#include "src/porting/protocol.h"
#include "src/porting/sequence.h"
#include "src/scenario/checker.h"
#include "src/scenario/driven_pool.h"

namespace tpe::audit {
namespace {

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
    run([driven] { std::default_delete<DrivenPool>()(driven); }, engine::Until::final_rest);
  }

  // Returns what is wrong, if anything.
  std::string perform(const Sequence::Step& step) {
    const bool lets_time_pass = step.command.verb == model::Command::Verb::expire;
    run([&] { driven_->perform(step.command); }, lets_time_pass ? engine::Until::final_rest : engine::Until::quiet);
    if (const auto& violation = checker_.violation()) return text_of(*violation);
    const model::Figures actual = driven_->figures();
    if (actual == step.expected) return "";
    return "the figures at rest\n  expected " + to_text(step.expected) + "\n  actual   " + to_text(actual);
  }

 private:
  void run(std::function<void()> call, engine::Until until) {
    simulation_.spawn(std::move(call));
    engine::Pct strategy(seeds_(), 3, 40);
    simulation_.run(&strategy, until);
  }

  Checker checker_;
  engine::Simulation simulation_;
  std::mt19937_64 seeds_;
  std::unique_ptr<DrivenPool> driven_;
};

// Cuts the sequence off after the first command that goes wrong, and says how it did.
std::string first_difference(Sequence& sequence, std::uint64_t seed) {
  SimulatedPool pool(sequence.initial, seed);
  for (auto step = sequence.steps.begin(); step != sequence.steps.end(); ++step) {
    std::string difference = pool.perform(*step);
    if (difference.empty()) continue;
    sequence.steps.erase(step + 1, sequence.steps.end());
    return difference;
  }
  return "";
}

std::string shrunk_account(Sequence failing, std::string difference, std::uint64_t seed) {
  const auto adopt = [&](const Cut& cut) {
    Sequence shorter{"", cut.pool_of(failing)};
    for (const model::Command& command : cut.commands_of(failing)) shorter.append(command);
    std::string found = first_difference(shorter, seed);
    if (found.empty()) return false;
    failing = std::move(shorter);
    difference = std::move(found);
    return true;
  };
  engine::shrink([&] { return cuts_of(failing, 1000); }, adopt);
  std::string account = "Commands\n  " + to_line(new_pool_request(failing.initial)) + "\n";
  for (const Sequence::Step& step : failing.steps) account += "  " + to_text(step.command) + "\n";
  return account + "VIOLATED " + difference + "\n";
}

}  // namespace

SideCheck compare_at_rest(std::uint64_t seed, int sequences) {
  std::set<std::string_view> branches;
  const auto generator = rc::gen::exec([&branches] {
    model::Settled pool = pick_settled_pool();
    pool.state.config.threads_first = one_in(4);
    Sequence sequence{"", pool};
    for (int i = pick(5, 60); i > 0; --i) {
      sequence.append(pick_command(sequence.latest));
      branches.insert(sequence.latest.branches.begin(), sequence.latest.branches.end());
    }
    return sequence;
  });
  std::uint64_t commands = 0;
  rc::Random random(seed);
  for (int i = 0; i < sequences; ++i) {
    Sequence sequence = generator(random.split(), rc::kNominalSize).value();
    const std::uint64_t schedule_seed = random.split().next();
    std::string difference = first_difference(sequence, schedule_seed);
    commands += sequence.steps.size();
    if (!difference.empty()) return {ExitCode::violated, {}, shrunk_account(sequence, difference, schedule_seed)};
  }
  SideCheck found{ExitCode::passed, {{"sequences", sequences}, {"commands", commands}, {"branches", branches.size()}}};
  if (branches != model::all_branches())
    found = {ExitCode::unfinished, found.tested, "A branch of the model was never taken.\n"};
  return found;
}

}  // namespace tpe::audit
