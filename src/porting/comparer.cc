#include "src/porting/comparer.h"

#include "src/engine/explore.h"
#include "src/formats/config.h"
#include "src/porting/adapter.h"
#include "src/porting/protocol.h"

namespace tpe::audit {
namespace {

using Verb = model::Command::Verb;

// A request counts only if it had something to do: an execute that is rejected shows nothing of running a task.
void note_what_it_exercised(const Sequence& sequence, std::set<std::string>& exercised) {
  const model::Settled& pool = sequence.latest;
  const Sequence::Step& step = sequence.steps.back();
  if (step.command.verb == Verb::execute) {
    if (!pool.figures.running.empty() && !pool.branches.contains("reject as shut down")) exercised.insert("execute");
    if (!pool.state.unfinished.empty()) exercised.insert("threads_first");
    if (pool.branches.contains("enqueue") || pool.branches.contains("hand off")) {
      exercised.insert(queue_name(pool.state.config));
    }
    if (pool.branches.contains("reject as saturated")) exercised.insert(name_in(settled_policy_names, pool.policy));
  } else if (step.command.verb != Verb::shutdown || (pool.branches.contains("shutdown") && pool.figures.tasks > 0)) {
    exercised.insert(step.needs.begin(), step.needs.end());
  }
}

// The model works these out from others, so it cannot be moved to a port's own idea of them.
void ignore_if_miscounted(const model::Figures& actual, std::set<std::string>& ignored) {
  if (std::cmp_not_equal(actual.active, actual.running.size())) ignored.insert("active");
  if (actual.tasks != std::int64_t{actual.completed} + actual.queued + std::ssize(actual.running))
    ignored.insert("tasks");
}

}  // namespace

bool Comparer::append_if_fair(Sequence& sequence, const model::Command& command, Deviations deviations) const {
  model::Settled before = sequence.latest;
  if (!sequence.append(command)) return false;
  const Sequence::Step& step = sequence.steps.back();
  if (!hello_.lacked(step.needs) && (deviations == Deviations::sent || !is_declared_deviation(step))) return true;
  sequence.steps.pop_back();
  sequence.latest = std::move(before);
  return false;
}

Comparer::Result Comparer::compare(const model::Settled& pool, std::span<const model::Command> commands,
                                   Deviations deviations) {
  Result result;
  Sequence sent{"", pool};
  std::set<std::string> ignored = hello_.lacks_figures;
  const auto goes_on_after = [&](const Json& request, const model::Settled& before) {
    const model::Figures actual = ask(request, sent.latest.figures, ignored);
    if (actual == sent.latest.figures) {
      if (!sent.steps.empty()) note_what_it_exercised(sent, result.exercised);
      return true;
    }
    const Difference& difference = result.differences.emplace_back(Difference{sent, actual});
    if (!goes_past_(difference.name()) || (!sent.steps.empty() && is_declared_deviation(sent.steps.back())))
      return false;
    const std::optional<model::Settled> followed = difference.as_the_port_has_it(before);
    result.was_cut_short = !followed;
    if (followed) sent.latest = *followed;
    ignore_if_miscounted(actual, ignored);
    return followed.has_value();
  };

  requests_.clear();
  if (!goes_on_after(new_pool_request(pool), pool)) return result;
  for (const model::Command& command : commands) {
    const model::Settled before = sent.latest;
    if (append_if_fair(sent, command, deviations) && !goes_on_after(to_json(command), before)) break;
  }
  return result;
}

// A figure that is ignored reads as the model's.
model::Figures Comparer::ask(const Json& request, const model::Figures& expected,
                             const std::set<std::string>& ignored) try {
  requests_.push_back(to_line(request));
  Json reply = adapter_.ask(request);
  if (!ignored.empty() && reply.is_object()) {
    const Json wanted = to_json(expected);
    for (const std::string& figure : ignored) reply[figure] = wanted[figure];
  }
  return read_figures(reply);
} catch (const BadInput& error) {
  throw AdapterFailure(std::string("its reply is unusable: ") + error.what());
}

Shrunk shrink(Comparer& comparer, Difference difference) {
  constexpr std::size_t most_requests = 10'000;
  constexpr int most_seconds = 10;
  struct Spent {};
  const std::string name = difference.name();
  engine::Meter meter({most_seconds});
  std::size_t requests = 0;
  const auto adopt = [&](const Cut& cut) {
    const std::vector<model::Command> commands = cut.commands_of(difference.sequence);
    requests += commands.size() + 1;
    if (requests > most_requests || !meter.count_run()) throw Spent();
    for (Difference& found : comparer.compare(cut.pool_of(difference.sequence), commands).differences) {
      if (found.name() != name && comparer.goes_past(found.name())) continue;
      difference = std::move(found);
      return true;
    }
    return false;
  };
  try {
    engine::shrink([&] { return cuts_of(difference.sequence, most_requests); }, adopt);
    return {difference, ""};
  } catch (const AdapterFailure& failure) {
    return {difference, failure.what()};
  } catch (const Spent&) {
    return {difference, "it reached its limit of " + std::to_string(most_requests) + " requests or " +
                            std::to_string(most_seconds) + " s"};
  }
}

}  // namespace tpe::audit
