#include "src/porting/comparer.h"

#include <chrono>

#include "src/formats/config.h"
#include "src/porting/adapter.h"
#include "src/porting/protocol.h"

namespace tpe::audit {
namespace {

using Verb = model::Command::Verb;
using Commands = std::vector<model::Command>;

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

class Shrinker {
 public:
  Shrinker(Comparer& comparer, Difference difference)
      : comparer_(comparer), name_(difference.name()), best_(std::move(difference)) {}

  Shrunk run() && {
    std::string why_stopped;
    try {
      while (drop_a_stretch() || drop_one_or_two()) {
      }
    } catch (const AdapterFailure& failure) {
      why_stopped = failure.what();
    } catch (const OutOfBudget&) {
      why_stopped = "it reached its limit of " + std::to_string(most_requests) + " requests or " +
                    std::to_string(most_time.count()) + " s";
    }
    return {std::move(best_), why_stopped};
  }

 private:
  using Clock = std::chrono::steady_clock;
  struct OutOfBudget {};
  static constexpr std::size_t most_requests = 10'000;
  static constexpr std::chrono::seconds most_time{10};

  bool drop_a_stretch() {
    const Commands commands = best_.sequence.commands();
    for (auto size = std::ssize(commands) / 2; size > 2; size /= 2) {
      for (auto first = commands.begin(); commands.end() - first >= size; first += size) {
        Commands fewer(commands.begin(), first);
        fewer.insert(fewer.end(), first + size, commands.end());
        if (adopt(best_.sequence.initial, fewer)) return true;
      }
    }
    return false;
  }

  bool drop_one_or_two() {
    const Commands commands = best_.sequence.commands();
    const std::vector<model::Settled> pools = same_and_smaller_pools();
    for (std::size_t gap = 0; gap < commands.size(); ++gap) {
      for (std::size_t first = 0; first + gap < commands.size(); ++first) {
        Commands fewer;
        for (std::size_t i = 0; i < commands.size(); ++i) {
          if (i != first && i != first + gap) fewer.push_back(commands[i]);
        }
        for (const model::Settled& pool : std::span(pools).first(gap == 0 ? pools.size() : 1)) {
          if (adopt(pool, fewer)) return true;
        }
      }
    }
    return false;
  }

  // The same pool, those a step smaller, and one that starts at the final sizes.
  [[nodiscard]] std::vector<model::Settled> same_and_smaller_pools() const {
    const model::Settled& initial = best_.sequence.initial;
    const auto& [sizes, order, capacity, threads_first] = initial.state.config;
    const int less_core = std::max(sizes.core - 1, 0);
    std::vector<model::Settled> pools{initial};
    for (const model::Sizes& other : {model::Sizes{less_core, sizes.maximum, sizes.core_times_out},
                                      model::Sizes{less_core, std::max(sizes.maximum - 1, 1), sizes.core_times_out},
                                      best_.sequence.latest.state.config.sizes}) {
      if (other != sizes) pools.emplace_back(initial).state.config.sizes = other;
    }
    if (capacity > 1 && capacity != model::unlimited) pools.emplace_back(initial).state.config.capacity = capacity - 1;
    return pools;
  }

  bool adopt(const model::Settled& pool, const Commands& commands) {
    requests_ += commands.size() + 1;
    if (requests_ > most_requests || Clock::now() > deadline_) throw OutOfBudget();
    for (Difference& found : comparer_.compare(pool, commands).differences) {
      if (found.name() != name_ && comparer_.goes_past(found.name())) continue;
      best_ = std::move(found);
      return true;
    }
    return false;
  }

  Comparer& comparer_;
  const std::string name_;
  Difference best_;
  std::size_t requests_ = 0;
  const Clock::time_point deadline_ = Clock::now() + most_time;
};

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

Shrunk shrink(Comparer& comparer, Difference difference) { return Shrinker(comparer, std::move(difference)).run(); }

}  // namespace tpe::audit
